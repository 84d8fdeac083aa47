/* cli/stat_display.h: sums stat's counter readings and prints them, live or from a file. */
#pragma once

#include "cli/stat_options.h"
#include "data/output_claim.h"

/* The caller sets args, notes and is_silent, and zeroes the rest. */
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
	bool holds_older; /* -o's file still has its older contents */
};

/* Reads the -M arguments. */
MUST_USE struct perch_error *stat_display_choose_metrics(struct stat_display *display,
							 bool is_cpu_wide);
MUST_USE struct perch_error *stat_display_open(struct stat_display *display,
					       const struct output_inputs *inputs);
/* Call it before each run. */
MUST_USE struct perch_error *stat_display_begin(struct stat_display *display,
						const struct readings *readings,
						bool with_builtins);
MUST_USE struct perch_error *stat_display_interval(struct stat_display *display,
						   const struct readings *readings);
/* Call it after sums_end(). With -I it prints nothing, unless --summary was given. */
MUST_USE struct perch_error *stat_display_total(struct stat_display *display,
						const struct counts_run *run);
/*
 * To print to display->out directly, call the first before and the second after. The first empties
 * an older -o file.
 */
MUST_USE struct perch_error *stat_display_replace_older(struct stat_display *display);
MUST_USE struct perch_error *stat_display_flush(struct stat_display *display);
/* Forgets the runs so far. */
void stat_display_reset(struct stat_display *display);
void stat_display_release(struct stat_display *display);

/* Runs `stat report`. invocation->argv includes "report", which may have options on both sides. */
MUST_USE struct perch_error *stat_report(struct invocation *invocation);
