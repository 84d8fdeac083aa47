#include "analysis/flame/order.h"

#include <endian.h>

enum {
	FEW = 6
};

/* A key is the two functions from @depth on, with 0 past the path's end. */
static inline void load_keys(struct flame_sorted_path *items, size_t count, size_t depth)
{
	for (size_t i = 0; i < count; i++) {
		const struct flame_path *path = items[i].path;
		uint64_t outer = depth < path->depth ? be32toh(path->functions[depth]) : 0;
		uint64_t inner = depth + 1 < path->depth ? be32toh(path->functions[depth + 1]) : 0;

		items[i].key = outer << 32 | inner;
	}
}

/* Moves the keys under @limit to the front, with no branch, and gives their number. */
static inline size_t partition(struct flame_sorted_path *items, size_t count, uint64_t limit)
{
	size_t front = 0;

	for (size_t i = 0; i < count; i++) {
		bool is_under = items[i].key < limit;
		struct flame_sorted_path item;

		/* Whole, as a load that spans two recent stores would stall. */
		memcpy(&item, &items[i], sizeof(item));
		items[i] = items[front];
		memcpy(&items[front], &item, sizeof(item));
		front += is_under;
	}
	return front;
}

static inline bool precedes(struct flame_sorted_path a, struct flame_sorted_path b)
{
	return a.key != b.key ? a.key < b.key
			      : flame_compare_path(a.path, b.path->functions, b.path->depth) < 0;
}

static inline void sort_few(struct flame_sorted_path *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct flame_sorted_path item = items[i];
		size_t at = i;

		for (; at && precedes(item, items[at - 1]); at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

/* Multikey quicksort. Unlike qsort(), it reads the callers that paths share only once. */
static void sort_from(struct flame_sorted_path *items, size_t count, size_t depth)
{
	while (count > FEW) {
		uint64_t pivot = items[count / 2].key;
		size_t less = partition(items, count, pivot);
		size_t equal = partition(items + less, count - less, pivot + 1);

		sort_from(items, less, depth);
		sort_from(items + less + equal, count - less - equal, depth);
		items += less;
		count = (uint32_t)pivot ? equal : 0;
		depth += 2;
		load_keys(items, count, depth);
	}
	sort_few(items, count);
}

void flame_sort_paths(flame_path_list *paths, size_t depth)
{
	load_keys(paths->items, paths->count, depth);
	sort_from(paths->items, paths->count, depth);
}
