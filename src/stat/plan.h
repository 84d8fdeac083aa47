/* stat/plan.h: which events to count, and with what attrs. */
#pragma once

#include "metric/metric.h"

struct plan_options {
	bool is_cpu_wide;
	bool no_defaults;
	int detail; /* -d to -ddd */
	bool metric_no_group, metric_no_merge;
	bool no_inherit, all_user, all_kernel;
	const char *only_pmu; /* where a name matches on several PMUs, keep only this one */
	const char *cgroups;  /* names or regular expressions: each gets all the events */
	const struct notes *notes;
};

/*
 * Completes @list, which holds the user's own events: adds the default ones and those that @metrics
 * need. A metric that was chosen only through its metric group is dropped if this machine lacks one
 * of its events.
 */
MUST_USE struct perch_error *plan_events(struct event_list *list, struct metric_list *metrics,
					 const struct plan_options *options);

/* For plan_events(): the events of -M, and the copies for --for-each-cgroup. */
MUST_USE struct perch_error *plan_metric_events(struct event_list *list,
						struct metric_list *metrics,
						const struct plan_options *options);
MUST_USE struct perch_error *plan_each_cgroup(struct event_list *list, const char *patterns);
