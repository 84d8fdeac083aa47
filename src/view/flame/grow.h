/* view/flame/grow.h: adds many stacks to a flame graph's tree at once. */
#pragma once

#include "profile/stacks.h"
#include "view/flame/graph.h"

/* The functions that each frame stands for. */
struct flame_expansions {
	VEC(uint32_t)
	functions;	      /* outermost first; a 0 ends each frame's, and comes first of all */
	VEC(uint32_t) starts; /* by frame */
};

/*
 * The outermost frame of each stack is no frame, but a function already. Sets @ends, by stack, to
 * the node where each ends.
 */
MUST_USE struct perch_error *flame_grow(struct flame_graph *graph, const struct stacks *stacks,
					const struct flame_expansions *expansions, uint32_t *ends);
