/* dwarf/split_unit.h: the part of a unit that -gsplit-dwarf puts in a .dwo file or a .dwp package.
 */
#pragma once

#include "dwarf/file.h"

/* A zeroed one is closed. */
struct split_unit {
	struct dwarf_file file; /* with its skeleton's addresses, and before DWARF 5 its ranges */
	Dwarf_Die root;
};

/* Stays closed if @file does not hold the rest of @skeleton, which is a root in @home. */
MUST_USE struct perch_error *split_unit_open(struct split_unit *split, struct elf_file *file,
					     const struct dwarf_file *home, Dwarf_Die *skeleton);
