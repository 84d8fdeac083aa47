#include "analysis/flame/cells.h"

#include "base/hash.h"

enum {
	LEAST_ROOM = 1024
};

/* A hash_index would have to grow again for each node, or stay as large as the largest. */
struct perch_error *flame_cells_sum(struct flame_cells *cells)
{
	struct flame_cell *all = cells->all.items;
	size_t count = cells->all.count, kept = 0;

	if (count <= 1)
		return NULL;
	size_t mask = UINT64_MAX >> __builtin_clzll(4 * count);

	cells->slots.count = 0;
	TRY(vec_resize(&cells->slots, mask + 1));
	uint32_t *slots = cells->slots.items; /* positions, plus one */

	for (size_t i = 0; i < count; i++) {
		size_t at = hash_mix(0, all[i].key) & mask;

		while (slots[at] && all[slots[at] - 1].key != all[i].key)
			at = (at + 1) & mask;
		if (slots[at]) {
			all[slots[at] - 1].samples += all[i].samples;
			all[slots[at] - 1].weight += all[i].weight;
		} else {
			all[kept] = all[i];
			slots[at] = ++kept;
		}
	}
	cells->all.count = kept;
	return NULL;
}

struct perch_error *flame_cells_make_room(struct flame_cells *cells)
{
	TRY(flame_cells_sum(cells));
	return vec_reserve(&cells->all, 2 * cells->all.count + LEAST_ROOM);
}
