/* analysis/weight_limit.h: the limit on an event's total period in a graph, export or diff. */
#pragma once

#include "base/error.h"

/* So that two totals can be added, and one fits the signed numbers of pprof. */
#define LARGEST_WEIGHT 9e18

MUST_USE static inline struct perch_error *weight_check(double total, const char *event_name)
{
	if (likely(total <= LARGEST_WEIGHT))
		return NULL;
	return error_new("the recording is damaged; 'perch script -F time,period' shows where",
			 "the periods of '%s' add up to more than the limit of %g", event_name,
			 LARGEST_WEIGHT);
}
