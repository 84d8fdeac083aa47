/* analysis/graph_options.h: report -g: which call trees to build, and how to show them. */
#pragma once

#include "analysis/call_tree.h"

enum graph_style {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE
};

enum graph_order {
	GRAPH_ORDER_UNSET,
	GRAPH_CALLERS_FIRST,
	GRAPH_CALLEES_FIRST
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT
};

/* Zeroed, it is the default. */
struct graph_options {
	enum graph_style style;
	enum graph_order order;
	enum step_detail detail;
	enum graph_value value;
	bool has_threshold;
	double threshold;     /* in percent */
	uint64_t print_limit; /* 0 for none */
};

/* Applies the words of -g: "fractal,2,callee". */
MUST_USE struct perch_error *graph_options_parse(struct graph_options *options, const char *text);
/* What a branch needs in order to be shown, where all rows come to @total. */
struct call_threshold graph_threshold(const struct graph_options *options, uint64_t total);
