/*
 * analysis/flame/merge.h: a smaller view of a flame graph, at the cost of calls too narrow to see.
 *
 * In each stack, the run of callers that are each narrow becomes one "[merged]". Threads, cut marks
 * and the sampled function stay, so every box that is left keeps its width, and every function its
 * own samples.
 */
#pragma once

#include "analysis/flame/graph.h"

struct flame_merging {
	uint64_t least_share; /* of a node that is not narrow. Zeroed, nothing is merged. */
	uint32_t function;    /* "[merged]" */
};

/* A node is narrow if it holds less than @share, summed over the events. */
MUST_USE struct perch_error *flame_merging_init(struct flame_merging *merging,
						struct flame_graph *graph, double share);

/* A node of the view. */
struct flame_shown_node {
	uint32_t function, depth;
	const uint32_t *sources; /* the graph's nodes whose own samples it has */
	size_t source_count;
};

typedef struct perch_error *flame_visit(void *context, const struct flame_shown_node *node);

/*
 * Visits, depth first, each node of @part that is not narrow, and what is left of its narrow
 * callees. A cut mark may come twice under one caller: once as wide, and once from narrow callees.
 */
MUST_USE struct perch_error *flame_walk(const struct flame_graph *graph,
					const struct flame_merging *merging,
					struct flame_range part, flame_visit *visit, void *context);
