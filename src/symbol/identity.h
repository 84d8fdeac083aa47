/* symbol/identity.h: the build ids of what is on this machine. Size 0 means none, or unreadable. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/error.h"

struct elf_file;

struct build_id identity_of_file(const char *path);
struct build_id identity_of_kernel(void);
/* @name is as /proc/modules has it. */
struct build_id identity_of_module(const char *name);
struct build_id identity_of_vdso(void);

/* The one among ELF notes. */
struct build_id identity_in_notes(struct span notes, bool swap);
/* The vdso that this kernel gave us. Leaves *@file alone if there is none. */
MUST_USE struct perch_error *identity_open_vdso(struct elf_file **file);
