/* symbol/dwarf_file.h: an ELF file as libdw sees it. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/elf_file.h"

/* A zeroed one is closed. */
struct dwarf_file {
	struct bytes copy;
	Elf *elf;
	Dwarf *dwarf; /* NULL if the file has no DWARF that can be read */
};

/* @file must outlive it. */
MUST_USE struct perch_error *dwarf_file_open(struct dwarf_file *opened, struct elf_file *file);
void dwarf_file_release(struct dwarf_file *opened);
