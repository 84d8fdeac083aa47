/*
 * analysis/report.h: a report, apart from how it is shown: a histogram, and the tables made of it.
 *
 *	report_plan()		decides what to ask of the machine
 *	report_start()		then give histogram_analysis(&report.histogram) the samples
 *	report_name()		once the samples are in; again if more come
 *	report_rows()		for each of report.tables
 */
#pragma once

#include "analysis/columns.h"
#include "analysis/graph_options.h"
#include "analysis/payload.h"
#include "analysis/row_metrics.h"
#include "stream/selection.h"

enum grouping {
	GROUPS_AS_RECORDED,
	GROUPS_FORCED, /* with no recorded group, all events are one */
	GROUPS_APART
};

/* Whatever the recording cannot give, such as children without stacks, is left out. */
struct report_options {
	struct columns_options columns; /* with no default_sort, the recording decides it */
	struct graph_options graph;
	struct key_options keys;
	const struct filter *filter;	     /* or NULL */
	const struct metric_list *metrics;   /* or NULL */
	const char *parent, *ignore_callees; /* regular expressions, or NULL */
	const char *function_part;
	const char *parallelisms;	    /* a list of levels, or NULL */
	struct selection_options selection; /* --switch-on and the like */
	bool has_raw_fields, is_in_file_order;
	bool only_with_parent, without_nameless, with_inlines;
	bool by_branch, by_weight, by_thread;
	bool is_relative; /* shares are of what the filters leave */
	bool keeps_empty_events;
	enum grouping grouping;
	size_t sort_event; /* within a group */
	const struct notes *notes;
};

/* The events of one table, side by side. */
struct report_table {
	const struct recorded_event *leader; /* of a recorded group, or NULL */
	const struct recorded_event **events;
	size_t event_count;
	struct key_list keys; /* those that apply to its events */
};

/* A zeroed one is empty. */
struct report {
	struct report_options options;
	const struct recording *recording;
	struct field_keys field_keys;
	struct columns columns;
	id_list parallelisms;
	bool with_trees, with_stacks, needs_symbols, needs_lines, shows_lines;
	regex_t parent, ignore_callees;
	bool has_parent, has_ignore_callees;
	struct payloads *payloads;
	struct key_scope scope;
	const struct selection *selection;
	struct histogram histogram;

	/* Set by report_name(). */
	struct idle idle; /* empty unless latency is shown */
	struct sites sites;
	struct call_steps steps;
	VEC(struct report_table) tables;
	struct row_metrics metrics;
	struct arena arena;
};

MUST_USE struct perch_error *report_plan(struct report *report,
					 const struct report_options *options,
					 const struct recording *recording);
struct machine_options report_machine_options(const struct report *report);
struct selection_options report_selection_options(const struct report *report);
/* @selection has those options, and chooses the histogram's samples. */
MUST_USE struct perch_error *report_start(struct report *report, struct machine *machine,
					  const struct selection *selection);
MUST_USE struct perch_error *report_name(struct report *report);
void report_release(struct report *report);

/* The position of the table to open on. */
size_t report_main_table(const struct report *report);
/* What report_rows() would build, for the caller to change: fewer keys, another admits(). */
struct rows_options report_rows_options(const struct report *report,
					const struct report_table *table);
/* Builds and sorts them. */
MUST_USE struct perch_error *report_rows(const struct report *report,
					 const struct rows_options *options, struct rows *rows);
/* The 100% of event @position of @rows, and its number of samples. */
struct histogram_total report_total(const struct report *report, const struct rows *rows,
				    size_t position);

/* Whether the totals that @report has for @event are nanoseconds. */
static inline bool report_counts_time(const struct report *report,
				      const struct recorded_event *event)
{
	return event_is_time(event) && !report->options.by_branch && !report->options.by_weight;
}
