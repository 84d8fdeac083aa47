/* stat/plan.h: which events to count, and with what attrs. */
#pragma once

#include "metric/metric.h"

struct plan_options {
	bool is_cpu_wide;
	bool no_defaults;
	int detail; /* -d to -ddd */
	bool metric_no_group, metric_no_merge;
	bool no_inherit, all_user, all_kernel;
	const char *only_pmu; /* of those that one name gives */
	const char *cgroups;  /* names or regular expressions: each gets all the events */
	const struct notes *notes;
};

/*
 * Completes @list, which holds the user's own events: adds the default ones and those that @metrics
 * need. A metric that came with its group and needs an event that this machine lacks is dropped.
 */
MUST_USE struct perch_error *plan_events(struct event_list *list, struct metric_list *metrics,
					 const struct plan_options *options);

/* The parts of that. */
MUST_USE struct perch_error *plan_metric_events(struct event_list *list,
						struct metric_list *metrics,
						const struct plan_options *options);
MUST_USE struct perch_error *plan_each_cgroup(struct event_list *list, const char *patterns);
