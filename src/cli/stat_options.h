/* cli/stat_options.h: the command lines of stat, stat record and stat report. */
#pragma once

#include "cli/input.h"
#include "output/counts.h"
#include "stat/plan.h"
#include "stat/session.h"

/* How counts are shown, whether live or from a file. */
struct display_args {
	struct sums_options sums;
	bool has_mode;
	struct toggle scale;
	struct counts_style style;
	bool json, summary;
	struct text_list metrics;
	const char *path;
	int64_t log_fd; /* negative if it is not given */
	bool append;
};

struct stat_args {
	struct display_args display;
	struct verbosity_args verbosity;
	struct event_list events;
	struct plan_options plan;
	struct count_options session;
	struct level detail;
	const char *control;
	int64_t repeat; /* negative if it is not given */
	bool table, compare;
	struct toggle descendants;
	struct text_list gates;
	struct input_args input;
};

extern const struct display_args display_defaults;
extern const struct option stat_options[], stat_report_options[];

/* Checks how the options combine, and chooses text, CSV or JSON. */
MUST_USE struct perch_error *display_args_check(struct display_args *args);
MUST_USE struct perch_error *stat_args_check(struct stat_args *args, const struct notes *notes);
void stat_args_release(struct stat_args *args);
