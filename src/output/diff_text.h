/* output/diff_text.h: compared recordings as text, laid out as perf diff's is. */
#pragma once

#include "analysis/diff/changes.h"

struct diff_style {
	struct diff_rule rule;
	const char *separator;		 /* -t; or NULL */
	bool with_periods, with_formula; /* -p, -F */
	bool with_changes;		 /* the columns and comments that perf lacks */
	bool lists_files;		 /* the title names each recording */
	bool is_bare;			 /* no title and no headings */
	bool in_colour;
};

/* Prints one event's rows in the order that @table has them. @sides are the recordings. */
MUST_USE struct perch_error *diff_print(struct output *out, const struct diff_table *table,
					const struct diff_side *sides,
					const struct diff_style *style);
