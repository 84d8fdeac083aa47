/*
 * metric/derived.h: the metrics that can be computed from the counted series, and their values in a
 * bucket.
 */
#pragma once

#include "metric/metric.h"
#include "metric/sums.h"

/* A metric, with the series that are its operands. */
struct derived {
	const struct metric *metric;
	const size_t *positions;
	size_t beside; /* the series on whose line it is shown */
};

/* A zeroed set is empty. */
struct derived_set {
	VEC(struct derived) all; /* sorted by the series that they are beside */
	struct metric_list builtins;
	double *totals;
	struct arena arena;
};

/*
 * Binds each of @chosen to its series and, with @with_builtins, each built-in metric whose operands
 * are counted. A chosen one that cannot be bound is a warning. Call sums_begin() first.
 */
MUST_USE struct perch_error *derived_plan(struct derived_set *set, const struct sums *sums,
					  const struct metric_list *chosen, bool with_builtins,
					  const struct notes *notes);
/* Uses only the sums of @bucket and the wall time. NAN if it cannot be computed. */
double derived_value(const struct derived_set *set, const struct derived *derived,
		     const struct sums *sums, const struct bucket *bucket);
void derived_release(struct derived_set *set);
