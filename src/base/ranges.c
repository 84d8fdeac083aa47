/* base/ranges.c: finds the ranges that hold an address, overlapping or not. */
#include "base/ranges.h"

#include <string.h>

#include "base/search.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->item, a->item);
}

/*
 * Merges the new ranges into the sorted ones, since a growing list is sorted often. Returns how
 * many leading ranges did not move.
 */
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

/* The size of the Fenwick block that ends with the @count-th range. */
static size_t block_size(size_t count)
{
	return count & -count;
}

void ranges_sort(struct ranges *ranges)
{
	if (ranges->sorted_count == ranges->all.count)
		return;
	for (size_t i = sort_new(ranges); i < ranges->all.count; i++) {
		struct range *range = &ranges->all.items[i];

		range->reach = range->end;
		for (size_t back = 1; back < block_size(i + 1); back *= 2)
			range->reach = MAX(range->reach, (range - back)->reach);
	}
	ranges->sorted_count = ranges->all.count;
}

/* Of the first @count, the last that ends after @address. */
static const struct range *find_before(const struct ranges *ranges, size_t count, uint64_t address)
{
	while (count) {
		const struct range *range = &ranges->all.items[count - 1];

		if (range->end > address)
			return range;
		count -= range->reach > address ? 1 : block_size(count);
	}
	return NULL;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	return find_before(ranges, vec_count_leading(range, &ranges->all, range->start <= address),
			   address);
}

const struct range *ranges_find_next(const struct ranges *ranges, const struct range *found,
				     uint64_t address)
{
	return find_before(ranges, found - ranges->all.items, address);
}
