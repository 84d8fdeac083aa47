/* analysis/flame/cells.h: sums of samples by a small key, for one node at a time. */
#pragma once

#include "base/vec.h"

struct flame_cell {
	uint32_t key;
	uint64_t samples, weight;
};

/* A zeroed one is empty. Its memory follows the number of distinct keys. */
struct flame_cells {
	VEC(struct flame_cell) all;
	VEC(uint32_t) slots;
};

/* Leaves one cell for each key, in the order in which they came. */
MUST_USE struct perch_error *flame_cells_sum(struct flame_cells *cells);
/* The slow path of flame_cells_add(). */
MUST_USE struct perch_error *flame_cells_make_room(struct flame_cells *cells);

MUST_USE static inline struct perch_error *flame_cells_add(struct flame_cells *cells,
							   struct flame_cell cell)
{
	if (unlikely(cells->all.count == cells->all.capacity))
		TRY(flame_cells_make_room(cells));
	cells->all.items[cells->all.count++] = cell;
	return NULL;
}

static inline void flame_cells_release(struct flame_cells *cells)
{
	vec_release(&cells->all);
	vec_release(&cells->slots);
}
