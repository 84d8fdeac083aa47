/* analysis/flame/totals.h: each function's total, which merging narrow calls would lose. */
#pragma once

#include "analysis/flame/graph.h"

/* What one side of an event has under a function. */
struct flame_total {
	uint32_t event, function;
	bool side;
	uint64_t weight, samples;
};

typedef VEC(struct flame_total) flame_totals;

/* Adds them to @totals, which is empty, by event, side and function. */
MUST_USE struct perch_error *flame_sum_functions(const struct flame_graph *graph,
						 flame_totals *totals);
