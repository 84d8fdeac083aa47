/* output/report_text.h: a report as text, laid out as perf's --stdio is. */
#pragma once

#include "analysis/report.h"

struct report_style {
	const char *separator; /* -t; or NULL */
	const size_t *widths;  /* -w: of the first columns; 0 leaves one as it is */
	size_t width_count;
	double percent_limit;
	const char *time_range; /* as it was given, for the titles; or NULL */
	bool is_hierarchy;
	bool is_bare;	 /* no lines that start with '#' */
	bool has_header; /* the recording's header has just been printed */
	bool in_colour;
};

/* Which rows a live report shows; 0 sets no limit. */
struct row_limits {
	uint64_t most_rows, least_samples;
};

/* "# dso: libc.so.6", for each sort key that has no column because a filter leaves it one value. */
void report_print_fixed_values(struct output *out, const struct report *report);
/* Call it after report_name(). */
MUST_USE struct perch_error *report_print(struct output *out, const struct report *report,
					  const struct report_style *style);
/* "cycles", or "anon group { cycles, instructions }". */
void report_print_events(struct output *out, const struct report_table *table);
/* A comment that gives an event's @total with a unit, if it is one of time. */
void report_print_time(struct output *out, const struct report *report,
		       const struct recorded_event *event, uint64_t total);
