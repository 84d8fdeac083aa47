/* cli/report_options.h: the options that shape a report, for each command that shows one. */
#pragma once

#include "cli/filter_options.h"
#include "cli/input.h"
#include "output/report_text.h"

/* Start from REPORT_ARGS_DEFAULTS. */
struct report_args {
	struct report_options report;
	struct report_style style;
	struct filter_args filter;
	struct toggle children, branches, group;
	struct text_list metrics;
	/* --skip-empty; -g asked for a graph; --stdio-color chose always or never. */
	bool skips_empty, names_graph, names_colour;
	uint64_t max_stack, sort_event;
	int64_t socket;

	/* What report_open() makes of them. */
	VEC(size_t) widths;
	struct filter chosen_samples;
	struct metric_list chosen_metrics;
};

#define REPORT_ARGS_DEFAULTS \
	{ \
		.report = { .with_inlines = true, .keys.time_quantum_ns = 100 * NS_PER_MS }, \
		.skips_empty = true, .socket = -1 \
	}

extern const struct option report_options[];
/* The few of report_options that annotate takes too. */
extern const struct option report_table_options[];

/* Derives the report's options and the style from what was given. report_open() calls it. */
MUST_USE struct perch_error *report_args_complete(struct report_args *args,
						  struct invocation *invocation,
						  const struct recording *recording);
/* After that: passes each event that the options name to naming_take_event(). */
void report_args_name_events(const struct report_args *args, struct naming_args *naming);
/*
 * Plans @report for the open @input, and starts it and the input's machine. @args must outlive it.
 * Afterwards args->style is complete.
 */
MUST_USE struct perch_error *report_open(struct report *report, struct report_args *args,
					 struct input *input, const struct naming_args *naming);
void report_args_release(struct report_args *args);
