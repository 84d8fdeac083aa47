/*
 * dwarf/range_list.h: the ranges of addresses that a DWARF entry covers.
 *
 * dwarf_ranges() follows a split unit's lists only in files that libdw opened itself, and reads
 * wherever a damaged table of offsets points.
 */
#pragma once

#include "dwarf/file.h"

/* The attributes of a unit that are needed to read its range lists. */
struct range_unit {
	const struct dwarf_file *file;
	Dwarf_Addr base;
	Dwarf_Word addresses_at, offsets_at; /* in .debug_addr and .debug_rnglists */
	Dwarf_Half version;
	uint8_t address_size, offset_size;
};

struct range_list {
	const struct range_unit *unit;
	struct cursor list;
	Dwarf_Addr base, end; /* @end is 0 unless there is no list, but one range from @base */
};

struct range_unit range_unit_of(const struct dwarf_file *file, Dwarf_Die *root);
struct range_list range_list_of(const struct range_unit *unit, Dwarf_Die *die);
bool range_list_next(struct range_list *ranges, uint64_t *start, uint64_t *end);
