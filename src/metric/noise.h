/* metric/noise.h: whether sampling alone could explain the difference between two totals. */
#pragma once

#include "base/macros.h"

/* The periods of an event's samples. A zeroed one is empty. */
struct period_sums {
	double periods, squares;
};

static inline void period_sums_add(struct period_sums *sums, uint64_t period)
{
	sums->periods += (double)period;
	sums->squares += (double)period * (double)period;
}

/* The variance of a total, for each event in it: 0 if every event was sampled. */
static inline double period_sums_grain(const struct period_sums *sums)
{
	return sums->periods ? sums->squares / sums->periods - 1 : 0;
}

/* Some of an event's count, as samples estimate it. */
struct sampled_count {
	double part, whole;
	double grain; /* of the event */
};

/* Two-sided tests at the 95% level: of the parts, and of their shares of the wholes. */
bool noise_explains_count(struct sampled_count before, struct sampled_count after);
bool noise_explains_share(struct sampled_count before, struct sampled_count after);
