/* symbol/vdso32.h: the vdso that this kernel gives to 32-bit processes. */
#pragma once

#include "elf/file.h"

/* Runs a child for a moment. Leaves *@file alone if the machine is no x86-64, or runs no such code.
 */
MUST_USE struct perch_error *vdso32_open(struct elf_file **file);
