/* output/counts_row.h: one line of stat's output, as counts.c hands it to each format. */
#pragma once

#include "metric/expression.h"
#include "output/counts.h"

/* What all the lines of one interval, or of the total, have in common. */
struct counts_page {
	struct output *out;
	const struct counts_style *style;
	enum bucket_scope scope;
	char time[32];	 /* the end of the interval, in seconds; else "" */
	bool is_summary; /* the total, after intervals were printed */
	bool has_spread, has_cgroups;
	int unit_width;
};

/* A metric, ready to print. */
struct metric_text {
	double value; /* NAN if there is none */
	char unit[2 * (size_t)EXPRESSION_MAX_NAME + sizeof("  ")];
};

struct counts_row {
	const struct bucket_id *bucket; /* the CPU, core, socket or thread that was counted */
	size_t meter_count;		/* the counters that were added up */
	const char *cgroup;		/* "" for none */

	const struct series *series; /* NULL on a line that is only a further metric */
	const struct bucket_sum *sum;
	const char *absence; /* "<not counted>", "<not supported>" or NULL */
	double value, percent_running;
	int decimals;
	struct metric_text metric;
};

/* With --metric-only, a line has a value for each of these. */
struct metric_column {
	const char *label;
	double value;
};

/* One format. */
struct counts_printer {
	void (*row)(const struct counts_page *page, const struct counts_row *row);
	/* @columns is NULL unless only metrics are shown. */
	void (*heading)(const struct counts_page *page, const struct metric_column *columns,
			size_t count);
	/* A line of --metric-only. */
	void (*metrics)(const struct counts_page *page, const struct counts_row *row,
			const struct metric_column *columns, size_t count);
};

extern const struct counts_printer counts_text_printer, counts_fields_printer;

void counts_text_title(const struct counts_page *page, const struct counts_run *run,
		       size_t run_count);
void counts_text_times(const struct counts_page *page, const struct counts_run *run,
		       const struct statistic *elapsed);
