/* output/call_graph.h: a row's call tree as text, in each style of -g. */
#pragma once

#include "analysis/call_tree.h"
#include "base/output.h"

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

/* Zero all from the tree's nodes on. One thread may use it for many rows in turn. */
struct graph_printer {
	const struct graph_options *options;
	uint64_t total;
	bool in_colour;
	bool omits_own_function; /* the row's line has just named it */
	struct call_tree tree;
	struct call_threshold threshold;
	struct output *out;
	struct output margin;
	VEC(struct graph_fork) forks; /* from the trunk to the branch being printed */
	VEC(uint32_t) ends, chain;
};

MUST_USE struct perch_error *graph_print(struct graph_printer *printer, struct output *out,
					 const struct rows *rows, const struct row *row);
void graph_printer_release(struct graph_printer *printer);
