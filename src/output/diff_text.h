/* output/diff_text.h: compared recordings as text, laid out as perf diff's is. */
#pragma once

#include "analysis/diff/changes.h"

struct diff_style {
	struct diff_rule rule;
	const char *separator; /* or NULL */
	bool with_periods, with_formula;
	bool with_changes; /* the columns and comments that perf lacks */
	bool lists_files, is_bare, in_colour;
};

/* @table has been arranged. */
MUST_USE struct perch_error *diff_print(struct output *out, const struct diff_table *table,
					const struct diff_side *sides,
					const struct diff_style *style);
