/* analysis/diff/pairs.h: the rows of several reports, matched by their text. */
#pragma once

#include "analysis/report.h"
#include "metric/noise.h"

/* One recording. The first is the baseline. */
struct diff_side {
	const char *path;
	struct report report;
	struct analysis histogram;	 /* the report's */
	VEC(struct period_sums) periods; /* by event */
};

/* Sums the side's periods, and fills its report, which has been started. */
struct analysis diff_analysis(struct diff_side *side);
void diff_side_release(struct diff_side *side);

struct diff_count {
	uint64_t period, samples;
};

struct diff_row {
	const char **stems; /* for each key: what must be equal for a match */
	const char **texts; /* for each key: the stem, unless all that matched had one text */
	struct diff_count *counts; /* for each side */
};

/* What one side has of a table's event. */
struct diff_total {
	bool has_event;
	struct diff_count count; /* the 100% */
	double grain;		 /* see period_sums_grain() */
};

/* One event of the baseline. A zeroed one is empty. */
struct diff_table {
	const char *event_name;
	bool is_time; /* its periods are nanoseconds */
	struct key_list keys;
	size_t side_count;
	struct diff_total *totals; /* for each side */
	VEC(struct diff_row) rows;
	struct hash_index index;
	struct string_pool texts;
	struct arena arena;
};

typedef VEC(struct diff_table) diff_tables;

/*
 * Makes a table for each event that the baseline and another side share, and warns of any other
 * that has samples. The reports are named, with their events apart, and outlive the tables.
 */
MUST_USE struct perch_error *diff_tables_build(diff_tables *tables, const struct diff_side *sides,
					       size_t side_count, const struct notes *notes);
void diff_tables_release(diff_tables *tables);
