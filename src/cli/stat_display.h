/* cli/stat_display.h: from readings to the output, for live and saved counts alike. */
#pragma once

#include "cli/stat_options.h"
#include "data/output_claim.h"

/* Set the first three; the rest starts zeroed. */
struct stat_display {
	const struct display_args *args;
	const struct notes *notes;
	bool is_silent;

	struct metric_list metrics;
	struct sums sums;
	struct derived_set derived;
	struct output out;
	struct counts_view view;
	struct output_claim *claim;
	bool owns_fd;
	bool holds_older; /* the file is still as it was found */
};

/* Reads the -M arguments. */
MUST_USE struct perch_error *stat_display_choose_metrics(struct stat_display *display,
							 bool is_cpu_wide);
MUST_USE struct perch_error *stat_display_open(struct stat_display *display,
					       const struct output_inputs *inputs);
/* Before each run. */
MUST_USE struct perch_error *stat_display_begin(struct stat_display *display,
						const struct readings *readings,
						bool with_builtins);
MUST_USE struct perch_error *stat_display_interval(struct stat_display *display,
						   const struct readings *readings);
/* After sums_end(). Prints nothing after intervals, unless their summary is wanted. */
MUST_USE struct perch_error *stat_display_total(struct stat_display *display,
						const struct counts_run *run);
/* These two go before and after what is printed to display->out directly. */
MUST_USE struct perch_error *stat_display_replace_older(struct stat_display *display);
MUST_USE struct perch_error *stat_display_flush(struct stat_display *display);
/* Forgets the runs so far. */
void stat_display_reset(struct stat_display *display);
void stat_display_release(struct stat_display *display);

/* stat report. Its arguments include that word, which may have options on both sides. */
MUST_USE struct perch_error *stat_report(struct invocation *invocation);
