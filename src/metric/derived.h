/* metric/derived.h: which metrics the series give, and their values in a bucket. */
#pragma once

#include "metric/metric.h"
#include "metric/sums.h"

/* A metric, with the series that are its operands. */
struct derived {
	const struct metric *metric;
	const size_t *positions;
	size_t beside; /* the series that it is shown with */
};

/* A zeroed set is empty. */
struct derived_set {
	VEC(struct derived) all; /* sorted by the series that they are beside */
	struct metric_list builtins;
	double *totals;
	struct arena arena;
};

/*
 * Binds each of @chosen and, with @with_builtins, each built-in metric whose operands are there.
 * A chosen one that cannot be had is a warning. @sums have begun.
 */
MUST_USE struct perch_error *derived_plan(struct derived_set *set, const struct sums *sums,
					  const struct metric_list *chosen, bool with_builtins,
					  const struct notes *notes);
/* From the cells of @bucket and the wall time, and nothing else. NAN if it cannot be computed. */
double derived_value(const struct derived_set *set, const struct derived *derived,
		     const struct sums *sums, const struct bucket *bucket);
void derived_release(struct derived_set *set);
