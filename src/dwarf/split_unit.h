/* dwarf/split_unit.h: the part of a unit that -gsplit-dwarf moves to a .dwo or .dwp file. */
#pragma once

#include "dwarf/file.h"

/* A zeroed one is closed. */
struct split_unit {
	struct dwarf_file file; /* with its skeleton's addresses, and before DWARF 5 its ranges */
	Dwarf_Die root;
};

/*
 * @skeleton is the root of the part that stayed in @home. @split stays closed if @file does not
 * hold the other part.
 */
MUST_USE struct perch_error *split_unit_open(struct split_unit *split, struct elf_file *file,
					     const struct dwarf_file *home, Dwarf_Die *skeleton);
