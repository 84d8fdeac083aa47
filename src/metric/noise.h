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

static inline void period_sums_merge(struct period_sums *sums, const struct period_sums *more)
{
	sums->periods += more->periods;
	sums->squares += more->squares;
}

/*
 * The grain: the variance of an estimated count, divided by that count. For a fixed period it is
 * the period less one, and so 0 if every event was sampled.
 */
static inline double period_sums_grain(const struct period_sums *sums)
{
	return sums->periods ? sums->squares / sums->periods - 1 : 0;
}

/* A part of an event's count, and the whole, as samples estimate them. */
struct sampled_count {
	double part, whole;
	double grain; /* see period_sums_grain() */
};

/*
 * Whether the change of the part, or of its share of the whole, is within sampling noise, by a
 * two-sided test at the 95% level.
 */
bool noise_explains_count(struct sampled_count before, struct sampled_count after);
bool noise_explains_share(struct sampled_count before, struct sampled_count after);
