/* analysis/flame/merge.h: makes a flame graph smaller, at the cost of calls too narrow to see. */
#pragma once

#include "analysis/flame/graph.h"

/* What one side of an event had under a function, before any merging. */
struct flame_total {
	uint32_t event, function;
	bool side;
	uint64_t weight, samples;
};

typedef VEC(struct flame_total) flame_totals;

MUST_USE struct perch_error *flame_sum_functions(const struct flame_graph *graph,
						 flame_totals *totals);

/*
 * In each stack, the run of callers that each hold less than @share of their event becomes one
 * "[merged]". The sampled function stays, so every box that is left keeps its width, and every
 * function its own samples.
 */
MUST_USE struct perch_error *flame_merge(struct flame_graph *graph, double share);
