/* dwarf/split_unit.h: the part of a unit that -gsplit-dwarf moves to a .dwo or .dwp file. */
#pragma once

#include "dwarf/file.h"

/* A zeroed one is closed. */
struct split_unit {
	struct dwarf_file file; /* with its skeleton's addresses, and before DWARF 5 its ranges */
	const struct dwarf_unit *unit; /* NULL if it is closed */
};

/* @split stays closed if @file does not hold the part that belongs to @skeleton. */
MUST_USE struct perch_error *split_unit_open(struct split_unit *split, struct elf_file *file,
					     const struct dwarf_unit *skeleton);
