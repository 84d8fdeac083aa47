/* output/flame/boxes.h: lays out the boxes of one event's flame graph, for the SVG. */
#pragma once

#include "analysis/flame/graph.h"

enum {
	FLAME_MOST_BOXES = 100000
};

struct flame_box {
	const struct flame_function *function;
	uint64_t start;			 /* its left edge, as a weight */
	uint64_t weights[2], samples[2]; /* by flame_series.side */
	uint32_t depth;
};

struct flame_boxes {
	VEC(struct flame_box) all; /* the root first */
	uint32_t rows;		   /* the height, in boxes */
	uint32_t coarseness;	   /* see flame_lay_out() */
	bool omits_some;	   /* as too narrow */
};

static inline uint64_t flame_box_weight(const struct flame_box *box)
{
	return box->weights[0] + box->weights[1];
}

/*
 * Leaves out each box whose share of the root is under @least_share times the coarseness, which
 * doubles from 1 until at most FLAME_MOST_BOXES are left. vec_release() frees @boxes->all.
 */
MUST_USE struct perch_error *flame_lay_out(struct flame_boxes *boxes,
					   const struct flame_graph *graph, double least_share);
