/* symbol/ranges.c: finds the ranges that hold an address, overlapping or not. */
#include "symbol/ranges.h"

#include <string.h>

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->item, a->item);
}

/* Merges the new ranges in, as a growing list comes here often. Gives how many kept their place. */
static size_t sort_new(struct ranges *ranges)
{
	struct range *all = ranges->all.items;
	size_t old = ranges->sorted_count, added = ranges->all.count - old;
	AUTO(memory_release) struct range *new = old ? malloc(added * sizeof(*new)) : NULL;

	if (!new) {
		vec_sort(&ranges->all, compare_ranges);
		return 0;
	}
	qsort(memcpy(new, all + old, added * sizeof(*new)), added, sizeof(*new), compare_ranges);
	for (struct range *to = all + old + added; added;)
		*--to = old && compare_ranges(&all[old - 1], &new[added - 1]) > 0 ? all[--old]
										  : new[--added];
	return old;
}

/* Of the first @count, the last that ends after @address, plus one; or 0. */
static size_t last_beyond(const struct ranges *ranges, size_t count, uint64_t address)
{
	while (count && ranges->all.items[count - 1].end <= address)
		count = ranges->all.items[count - 1].outer;
	return count;
}

void ranges_sort(struct ranges *ranges)
{
	if (ranges->sorted_count == ranges->all.count)
		return;
	for (size_t i = sort_new(ranges); i < ranges->all.count; i++)
		ranges->all.items[i].outer = last_beyond(ranges, i, ranges->all.items[i].end);
	ranges->sorted_count = ranges->all.count;
}

static const struct range *find_before(const struct ranges *ranges, size_t after, uint64_t address)
{
	after = last_beyond(ranges, after, address);
	return after ? &ranges->all.items[after - 1] : NULL;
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
