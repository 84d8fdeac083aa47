/* output/report_layout.h: the columns of one table of a report, and each row's line in them. */
#pragma once

#include "output/report_text.h"

/* Has a figure, a metric or a key. */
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
	VEC(struct histogram_total) totals; /* the 100% of each event */
	size_t level_count;		    /* of a hierarchy; otherwise 0 */
};

/* One line: in a hierarchy, its rows have just the keys down to its level. */
struct report_line {
	const struct rows *rows;
	const struct row *row;
};

/* The one name that a filter leaves for @key, which then needs no column; or NULL. */
const char *report_fixed_value(const struct report *report, const struct key *key);

/* Wide enough for all of @rows, which have every key. */
MUST_USE struct perch_error *report_layout_init(struct report_layout *layout,
						const struct report *report,
						const struct report_style *style,
						const struct rows *rows);
void report_layout_release(struct report_layout *layout);

/* Whether it reaches the style's percent_limit. */
bool report_row_is_large(const struct report_layout *layout, const struct row *row);

void report_print_headings(struct output *out, const struct report_layout *layout);
/* From any thread. */
void report_print_line(struct output *out, const struct report_layout *layout,
		       const struct report_line *line);
