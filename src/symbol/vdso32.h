/* symbol/vdso32.h: the vdso that this kernel gives to 32-bit processes. */
#pragma once

#include "elf/file.h"

/* Runs a short-lived child. Leaves *@file alone unless this is an x86-64 that runs 32-bit code. */
MUST_USE struct perch_error *vdso32_open(struct elf_file **file);
