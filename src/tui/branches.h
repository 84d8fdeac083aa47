/* tui/branches.h: the lines under an open row: its callees and callers. For outline.c. */
#pragma once

#include "tui/outline.h"

enum fold {
	FOLD_UNSET,
	FOLD_CLOSED,
	FOLD_OPEN,
	FOLD_DEEP /* open, and so are all the large branches in it */
};

/* Sets line->fold, to @otherwise if the user has not chosen, and gives its state. */
enum fold branches_fold(const struct outline *outline, struct outline_line *line,
			enum fold otherwise);
/* Appends the callees and callers of @row, under its @line. Its paths must have been collected. */
MUST_USE struct perch_error *branches_list(struct outline *outline, struct report_line row,
					   const struct outline_line *line, bool is_deep,
					   outline_lines *out);

/* Whether a sort key is of the code (dso, symbol); with @names_function, of the function. */
bool rows_have_site_key(const struct rows *rows, bool names_function);
/* Whether @site has the row's value for each sort key that is of the code. */
MUST_USE struct perch_error *row_has_site(struct report_line row, const struct site *site,
					  bool *has);
