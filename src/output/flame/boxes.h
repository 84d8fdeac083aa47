/* output/flame/boxes.h: where the boxes of a flame graph's shown event go. */
#pragma once

#include "analysis/flame/graph.h"

enum {
	FLAME_MOST_BOXES = 100000
};

struct flame_box {
	const struct flame_function *function;
	uint64_t start, weights[2], samples[2]; /* by side */
	uint32_t depth;
};

struct flame_boxes {
	VEC(struct flame_box) all; /* the root first */
	uint32_t rows, coarseness;
	bool omits_some;
};

static inline uint64_t flame_box_weight(const struct flame_box *box)
{
	return box->weights[0] + box->weights[1];
}

/*
 * Leaves out those with less of the root than @least_share times the coarseness, which doubles from
 * 1 until at most FLAME_MOST_BOXES are left. vec_release() frees @boxes->all.
 */
MUST_USE struct perch_error *flame_lay_out(struct flame_boxes *boxes,
					   const struct flame_graph *graph, double least_share);
