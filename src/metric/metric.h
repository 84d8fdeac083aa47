/*
 * metric/metric.h: metrics, chosen by name or written out, and their values for a set of totals.
 *
 *	TRY(metric_list_parse(&list, "insn_per_cycle,mine=faults / task-clock"));
 *	TRY(metric_bind(metric, events, event_count, positions));	once for each metric
 *	double value = metric_value(metric, positions, totals);		for each row
 */
#pragma once

#include "event/event.h"

struct metric {
	const char *name, *expression;
	const char *unit;	     /* "" for none; a share's starts with '%' */
	const char *const *operands; /* the events that it needs, as -e takes them */
	size_t operand_count;
	bool is_builtin;
	bool is_from_group; /* it was chosen through a metric group, not by its own name */
	bool is_ungrouped;  /* its vendor table forbids grouping its events */
	double scale;
	const struct expression_step *steps; /* see metric/expression.h */
	size_t step_count;
};

/* A zeroed list is empty. */
struct metric_list {
	VEC(struct metric) metrics;
	bool is_cpu_wide; /* for #target_cpu; set it before parsing */
	bool is_foreign;  /* set it before parsing if the counts are from another kind of machine */
	struct arena arena;
	struct metric_sources *sources; /* what has been read of the tables so far */
};

/* Appends one -M argument: names of metrics and groups, and NAME=EXPRESSION, between commas. */
MUST_USE struct perch_error *metric_list_parse(struct metric_list *list, const char *text);
MUST_USE struct perch_error *metric_list_add_builtins(struct metric_list *list);
/* The events that @name resolves to on this machine. They are valid until the next call. */
MUST_USE struct perch_error *metric_list_probe(struct metric_list *list, const char *name,
					       const struct event **events, size_t *count);
void metric_list_release(struct metric_list *list);

/* An event that was counted, and so can be a metric's operand. */
struct metric_event {
	const char *name;	 /* as it is shown, modifiers included */
	const struct attr *attr; /* NULL for duration_time, user_time and system_time */
	const char *text;	 /* as it was given, or NULL */
	const char *cgroup;	 /* or NULL */
	size_t group;		 /* the same for the members of a group */
};

/*
 * A hash of its cgroup and modifiers; 0 for a tool event. Operands that have no modifiers of their
 * own are bound to events with equal hashes.
 */
uint64_t metric_event_setting(const struct metric_event *event);
/* A hash of the kind of core that its name restricts it to; 0 for none. */
uint64_t metric_event_core(const struct metric_event *event);

/*
 * Sets positions[i] to the event that is metric->operands[i], under any of its names. Operands with
 * no modifiers of their own get events that agree in theirs. The error names what is missing.
 */
MUST_USE struct perch_error *metric_bind(const struct metric *metric,
					 const struct metric_event *events, size_t event_count,
					 size_t *positions);

typedef VEC(size_t) position_list;

/*
 * Like metric_bind(), but appends a set of positions for each event that matches the first operand
 * and has partners for all the others.
 */
MUST_USE struct perch_error *metric_bind_each(const struct metric *metric,
					      const struct metric_event *events, size_t event_count,
					      position_list *positions);

/*
 * @totals has each event's raw count (nanoseconds for clocks and times), or NAN if it is unknown.
 * The result is in metric->unit. It is NAN if it cannot be computed: then show nothing.
 */
double metric_value(const struct metric *metric, const size_t *positions, const double *totals);
