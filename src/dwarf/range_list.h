/* dwarf/range_list.h: the ranges of addresses that a DWARF entry covers. */
#pragma once

#include "dwarf/entry.h"

struct range_list {
	const struct dwarf_unit *unit;
	struct cursor list;
	uint64_t base, end; /* @end is 0 unless there is no list, but one range from @base */
};

struct range_list range_list_of(const struct dwarf_entry *entry);
bool range_list_next(struct range_list *ranges, uint64_t *start, uint64_t *end);
