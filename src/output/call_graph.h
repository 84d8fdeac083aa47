/* output/call_graph.h: a row's call tree as text, in each style of -g. */
#pragma once

#include "analysis/graph_options.h"
#include "base/output.h"

/* One thread may use it for many rows in turn. */
struct graph_printer {
	const struct graph_options *options;
	uint64_t total; /* the period that percentages are of */
	bool in_colour;
	bool omits_own_function; /* the row's line has just named it */
	struct call_tree tree;	 /* set only its steps */
	/* Private. */
	struct call_threshold threshold;
	struct output *out;
	struct output margin;	      /* the blanks and '|' that start each line */
	VEC(struct graph_fork) forks; /* from the trunk to the branch being printed */
	VEC(uint32_t) ends, chain;    /* flat and folded: the nodes where paths end, and one path */
};

MUST_USE struct perch_error *graph_print(struct graph_printer *printer, struct output *out,
					 const struct rows *rows, const struct row *row);
void graph_printer_release(struct graph_printer *printer);
