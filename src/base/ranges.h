/* base/ranges.h: finds the address ranges that contain an address. Ranges may overlap. */
#pragma once

#include "base/vec.h"

struct range {
	uint64_t start, end;
	uint64_t reach; /* the latest end in its block of a Fenwick tree over the sorted ranges */
	/* The caller's own: what the range stands for, such as a position in an array. */
	size_t item;
};

/* A zeroed one is empty. */
struct ranges {
	VEC(struct range) all;
	size_t sorted_count;
};

MUST_USE static inline struct perch_error *ranges_add(struct ranges *ranges, uint64_t start,
						      uint64_t end, size_t item)
{
	return start < end
		       ? vec_push(&ranges->all,
				  (struct range){
					  .start = start, .end = end, .reach = 0, .item = item })
		       : NULL;
}

/* Call it after ranges_add() and before ranges_find(). */
void ranges_sort(struct ranges *ranges);
/*
 * Of the ranges that contain @address, the one that starts last, and of those the one with the
 * lowest item; or NULL.
 */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
/* The next range after @found that contains @address, in the same order; or NULL. */
const struct range *ranges_find_next(const struct ranges *ranges, const struct range *found,
				     uint64_t address);
