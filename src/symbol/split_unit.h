/* symbol/split_unit.h: the part of a unit that -gsplit-dwarf puts in a .dwo file or a .dwp package.
 */
#pragma once

#include "symbol/dwarf_file.h"

/* A zeroed one is closed. */
struct split_unit {
	struct dwarf_file file; /* with its skeleton's addresses, and before DWARF 5 its ranges */
	Dwarf_Die root;
	Dwarf_Addr base;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
};

/* Stays closed if @file does not hold the rest of @skeleton, which is a root in @home. */
MUST_USE struct perch_error *split_unit_open(struct split_unit *split, struct elf_file *file,
					     const struct dwarf_file *home, Dwarf_Die *skeleton);

/* dwarf_ranges() for DW_AT_ranges, which libdw can follow only in files that it opened itself. */
struct split_ranges {
	const struct split_unit *unit;
	struct cursor list;
	uint64_t base;
};

struct split_ranges split_ranges_of(const struct split_unit *split, Dwarf_Attribute *attribute);
bool split_ranges_next(struct split_ranges *ranges, uint64_t *start, uint64_t *end);
