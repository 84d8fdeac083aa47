/* elf/build_id.h: finds the build id among ELF notes, from a file or from sysfs. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"

/* Its size is 0 if there is none. @swap says that the notes are in the other byte order. */
struct build_id elf_build_id_in_notes(struct span notes, bool swap);
