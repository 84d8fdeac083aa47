/*
 * tui/outline.h: one table of a report, as lines that fold.
 *
 * Only the lines in open folds exist, and no call path is collected until a row is opened.
 */
#pragma once

#include "analysis/hierarchy.h"
#include "output/report_layout.h"
#include "tui/zoom.h"

enum line_kind {
	LINE_ROW,
	LINE_TREE, /* the heading of a row's callees, or of its callers */
	LINE_CALL,
	LINE_REST /* the branches that are too small to list */
};

struct outline_line {
	enum line_kind kind;
	uint64_t id; /* from the names that lead to it, so it outlasts a rebuild */
	uint32_t depth;
	char fold; /* '+', '-' or ' ' */
	bool is_in_deep_fold;
	bool continues; /* the line above made this call, and no other: they share a figure */
	uint32_t level, position; /* of the row that it is, or is under */
	const char *label;	  /* unless it is a row */
	const struct key_value *step;
	uint64_t period, samples;
	double percent;
};

typedef VEC(struct outline_line) outline_lines;

enum {
	SEARCH_SIZE = 256,
	MOST_OPENED_LINES = 1000000 /* past it, opening everything leaves the other rows closed */
};

/* Set the choices, zero the rest. It must not move. */
struct outline {
	/* The choices. After changing these, call outline_build(): */
	struct report *report;
	size_t table;
	struct zoom zoom;
	bool is_relative; /* this and the next take the place of the report's options */
	size_t sort_event;
	/* For these, outline_list() is enough: */
	struct report_style style;
	char search[SEARCH_SIZE];
	uint64_t most_rows, least_samples; /* or 0 */

	struct rows rows;
	struct report_layout layout;
	struct hierarchy hierarchy;
	outline_lines lines;
	struct map folds; /* those that the user has set, by line id */
	bool is_all_open, wants_paths, left_some_closed;
	struct call_tree tree;
	VEC(uint64_t)
	site_marks; /* the last walk to meet it, times two, plus whether it was its row's */
	uint64_t walks;
};

MUST_USE struct perch_error *outline_build(struct outline *outline);
MUST_USE struct perch_error *outline_list(struct outline *outline);
void outline_release(struct outline *outline);

/* Opens or closes a line's fold. @is_deep opens all the large branches in it too. */
MUST_USE struct perch_error *outline_toggle(struct outline *outline, size_t line, bool is_deep);
MUST_USE struct perch_error *outline_set_all(struct outline *outline, bool is_open);

struct report_line outline_row(const struct outline *outline, const struct outline_line *line);
/* A place that the line stands for, or NULL. With @names_function, only if all are in one function.
 */
MUST_USE struct perch_error *outline_site(const struct outline *outline,
					  const struct outline_line *line, bool names_function,
					  const struct site **site);
/* The line of the row for the function of @call, among its own row's thread and the like; or -1. */
MUST_USE struct perch_error *outline_find_row(const struct outline *outline,
					      const struct outline_line *call, ptrdiff_t *found);
