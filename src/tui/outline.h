/*
 * tui/outline.h: one table of a report, as a tree of lines that open and close (folds).
 *
 * Only the lines in open folds exist, and no call path is collected until a row is opened.
 */
#pragma once

#include "analysis/hierarchy.h"
#include "output/report_layout.h"
#include "tui/zoom.h"

enum line_kind {
	LINE_ROW,  /* a row of the table */
	LINE_TREE, /* the heading of a row's callees, or of its callers */
	LINE_CALL, /* a caller or a callee */
	LINE_REST  /* the branches that are too small to list */
};

struct outline_line {
	enum line_kind kind;
	uint64_t id; /* a hash of the names that lead to it, so it outlasts a rebuild */
	uint32_t depth;
	char fold;	      /* '+' closed, '-' open, ' ' nothing to open */
	bool is_in_deep_fold; /* a line above was opened with all its large branches */
	bool continues;	      /* the line above made this call, and no other: they share a figure */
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

/* Set the user's choices; the rest starts zeroed. It holds pointers to itself, so must not move. */
struct outline {
	/* The user's choices. After changing these, call outline_build(): */
	struct report *report;
	size_t table;
	struct zoom zoom;
	bool is_relative; /* this and sort_event override the report's options */
	size_t sort_event;
	/* For these, outline_list() is enough: */
	struct report_style style;
	char search[SEARCH_SIZE];
	struct row_limits limits;

	/* What is made from them: */
	struct rows rows;
	struct report_layout layout;
	struct hierarchy hierarchy;
	outline_lines lines;
	struct map folds; /* from a line's id to the enum fold that the user set */
	bool is_all_open, wants_paths, left_some_closed;
	struct call_tree tree;
	/* By site: 2 * the last walk that met it, plus 1 if it matched that walk's row. */
	VEC(uint64_t) site_marks;
	uint64_t walks; /* counts the calls of branches_list() */
};

MUST_USE struct perch_error *outline_build(struct outline *outline);
MUST_USE struct perch_error *outline_list(struct outline *outline);
void outline_release(struct outline *outline);

/* Opens or closes a line's fold. @is_deep opens all the large branches in it too. */
MUST_USE struct perch_error *outline_toggle(struct outline *outline, size_t line, bool is_deep);
/* Forgets the folds that the user set, so that is_all_open decides. */
MUST_USE struct perch_error *outline_reset_folds(struct outline *outline);

struct report_line outline_row(const struct outline *outline, const struct outline_line *line);
/*
 * One of the sites (code locations) that @line stands for, or NULL. With @names_function, NULL
 * unless they are all in one function.
 */
MUST_USE struct perch_error *outline_site(const struct outline *outline,
					  const struct outline_line *line, bool names_function,
					  const struct site **site);
/*
 * The index of the line that is the row of @call's function, or -1. Its other keys, such as the
 * thread, are those of the row that @call is under.
 */
MUST_USE struct perch_error *outline_find_row(const struct outline *outline,
					      const struct outline_line *call, ptrdiff_t *found);
