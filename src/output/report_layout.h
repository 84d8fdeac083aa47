/*
 * output/report_layout.h: the columns of one table of a report, and each row's line in them.
 *
 * It does not use output/table.h, because lines are drawn on many threads, one at a time by the
 * browser, and as a tree under --hierarchy.
 */
#pragma once

#include "output/report_text.h"

/* Has one of: a figure (Overhead, Samples), a metric, or a sort key (Command, Symbol). */
struct report_column {
	const char *heading;
	size_t width;
	const struct figure *figure;
	const struct row_metric *metric;
	const struct key *key;
	size_t position; /* of the key among a row's values */
};

/* A zeroed one is empty. */
struct report_layout {
	const struct report *report;
	const struct report_style *style;
	VEC(struct report_column) columns;
	VEC(struct histogram_total) totals; /* the denominator of each event's percentages */
	size_t level_count;		    /* with --hierarchy, the keys; otherwise 0 */
};

/* A row, and the set that it is in. With --hierarchy, that has only the keys down to its level. */
struct report_line {
	const struct rows *rows;
	const struct row *row;
};

/* If --comms, --dsos or --symbols leaves @key one value, which needs no column: that; or NULL. */
const char *report_fixed_value(const struct report *report, const struct key *key);

/* Makes the columns wide enough for all of @rows, which have all the report's sort keys. */
MUST_USE struct perch_error *report_layout_init(struct report_layout *layout,
						const struct report *report,
						const struct report_style *style,
						const struct rows *rows);
void report_layout_release(struct report_layout *layout);

/* Whether @row reaches --percent-limit. */
bool report_row_is_large(const struct report_layout *layout, const struct row *row);

void report_print_headings(struct output *out, const struct report_layout *layout);
/* Several threads may call it at once. */
void report_print_line(struct output *out, const struct report_layout *layout,
		       const struct report_line *line);
