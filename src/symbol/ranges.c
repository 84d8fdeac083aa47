/* symbol/ranges.c: finds the ranges that hold an address, overlapping or not. */
#include "symbol/ranges.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->item, a->item);
}

void ranges_sort(struct ranges *ranges)
{
	uint64_t reach = 0;

	vec_sort(&ranges->all, compare_ranges);
	vec_for_each(range, &ranges->all)
		range->reach = reach = MAX(reach, range->end);
}

static const struct range *find_before(const struct ranges *ranges, size_t after, uint64_t address)
{
	while (after-- && ranges->all.items[after].reach > address)
		if (ranges->all.items[after].end > address)
			return &ranges->all.items[after];
	return NULL;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	size_t after = 0;

	for (size_t end = ranges->all.count; after < end;) {
		size_t middle = (after + end) / 2;

		if (ranges->all.items[middle].start <= address)
			after = middle + 1;
		else
			end = middle;
	}
	return find_before(ranges, after, address);
}

const struct range *ranges_find_next(const struct ranges *ranges, const struct range *found,
				     uint64_t address)
{
	return find_before(ranges, found - ranges->all.items, address);
}

void ranges_mark(const struct ranges *ranges, uint64_t address, bool *marks)
{
	for (const struct range *range = ranges_find(ranges, address); range;
	     range = ranges_find_next(ranges, range, address))
		marks[range->item] = true;
}
