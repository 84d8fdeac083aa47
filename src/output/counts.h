/* output/counts.h: stat's counts and their metrics, as text, CSV or JSON. */
#pragma once

#include <locale.h>

#include "base/output.h"
#include "metric/derived.h"

enum counts_format {
	COUNTS_TEXT,
	COUNTS_CSV,
	COUNTS_JSON
};

struct counts_style {
	enum counts_format format;
	const char *separator; /* of CSV */
	locale_t locale;       /* for the numbers of text; or NULL */
	bool big_numbers;      /* with the locale's thousands separators */
	bool is_summary;       /* CSV marks the total "summary", even after no intervals */
	/* stat's flags of these names. */
	bool metric_only, hide_zero, interval_clear, no_csv_summary;
};

/* What was counted, for the title and the closing times of the text form. */
struct counts_run {
	const char *target;	  /* as in "process id '12'" */
	bool is_repeated;	  /* -r: the variation between runs is shown */
	const uint64_t *table_ns; /* --table: each run's elapsed time; or NULL */
	bool has_cpu_time;
	uint64_t user_ns, system_ns;
};

struct counts_view {
	struct output *out;
	struct counts_style style;
	const struct sums *sums;
	const struct derived_set *metrics;
	size_t intervals_printed; /* private */
};

/* Call it after sums_interval(). Does not flush the output. */
MUST_USE struct perch_error *counts_print_interval(struct counts_view *view, uint64_t time_ns);
/* Call it after sums_end(). Does not flush the output. */
MUST_USE struct perch_error *counts_print_total(struct counts_view *view,
						const struct counts_run *run);
