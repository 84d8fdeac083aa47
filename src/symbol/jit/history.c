/* symbol/jit/history.c: searches by address, or by order where an address was often reused. */
#include "symbol/jit/history.h"

#include "base/search.h"

enum {
	FEW_RANGES = 32, /* at one address; up to this many are simply all looked at */
	BLOCK_BITS = 3	 /* a block has 8 ranges, or 8 smaller blocks */
};

struct perch_error *history_add(struct history *history, uint64_t start, uint64_t size)
{
	size = MIN(size, UINT64_MAX - start);
	TRY(vec_push(&history->in_order, (struct history_range){ start, size }));
	return ranges_add(&history->by_address, start, start + size, history->in_order.count - 1);
}

static struct perch_error *block_holds(struct history *history, size_t first, size_t count,
				       uint64_t address, bool *holds)
{
	/* @first is a multiple of @count, a power of two, so the key is unique to the pair. */
	struct map_entry *entry = NEED(map_entry(&history->blocks, 2 * first + count));

	if (!entry->pointer) {
		struct ranges *block = entry->pointer = NEED(calloc(1, sizeof(*block)));

		for (size_t i = first; i < first + count; i++) {
			const struct history_range *range = &history->in_order.items[i];

			TRY(ranges_add(block, range->start, range->start + range->size, i));
		}
		ranges_sort(block);
	}
	*holds = ranges_find(entry->pointer, address);
	return NULL;
}

/* Goes up or down from the gap before the number @point, over whole blocks that lack @address. */
static struct perch_error *search(struct history *history, uint64_t address, size_t point,
				  bool is_upward, size_t *found)
{
	for (size_t left; (left = is_upward ? history->in_order.count - point : point);) {
		const struct history_range *next = &history->in_order.items[point - !is_upward];
		size_t stride = 1;
		bool holds = false;

		if (address - next->start < next->size) {
			*found = point - !is_upward;
			return NULL;
		}
		for (size_t count = 1 << BLOCK_BITS; !holds && count <= left && point % count == 0;
		     count <<= BLOCK_BITS) {
			TRY(block_holds(history, is_upward ? point : point - count, count, address,
					&holds));
			stride = holds ? stride : count;
		}
		point = is_upward ? point + stride : point - stride;
	}
	*found = HISTORY_NONE;
	return NULL;
}

struct perch_error *history_find(struct history *history, uint64_t address, size_t point,
				 struct neighbours *found)
{
	struct ranges *ranges = &history->by_address;
	size_t count = 0;

	ranges_sort(ranges);
	*found = (struct neighbours){ HISTORY_NONE, HISTORY_NONE };
	for (const struct range *range = ranges_find(ranges, address); range;
	     range = ranges_find_next(ranges, range, address)) {
		if (++count > FEW_RANGES)
			return search(history, address, point, false, &found->before)
				       ?: search(history, address, point, true, &found->after);
		if (range->item >= point)
			found->after = MIN(found->after, range->item);
		else if (found->before == HISTORY_NONE || range->item > found->before)
			found->before = range->item;
	}
	return NULL;
}

bool history_has_overlap(struct history *history)
{
	ranges_sort(&history->by_address);
	for (size_t i = 1; i < history->by_address.all.count; i++)
		if (history->by_address.all.items[i].start <
		    history->by_address.all.items[i - 1].end)
			return true;
	return false;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct perch_error *history_hits(const struct history *history, const struct map *addresses,
				 bool **is_hit)
{
	AUTO(vec_release) VEC(uint64_t) sorted = {};

	vec_for_each(address, &addresses->entries)
		TRY(vec_push(&sorted, address->key));
	vec_sort(&sorted, compare_addresses);
	*is_hit = NEED(calloc(history->in_order.count + 1, sizeof(**is_hit)));
	for (size_t i = 0; i < history->in_order.count; i++) {
		const struct history_range *range = &history->in_order.items[i];
		size_t below = vec_count_leading(address, &sorted, *address < range->start);

		(*is_hit)[i] =
			below < sorted.count && sorted.items[below] - range->start < range->size;
	}
	return NULL;
}

void history_release(struct history *history)
{
	map_for_each_pointer(struct ranges, block, &history->blocks) {
		vec_release(&block->all);
		free(block);
	}
	map_release(&history->blocks);
	vec_release(&history->by_address.all);
	vec_release(&history->in_order);
}
