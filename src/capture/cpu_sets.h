/* capture/cpu_sets.h: on which CPUs a group of events has to be opened. */
#pragma once

#include "capture/counters.h"

struct places {
	bool is_cpu_wide; /* once on each CPU; otherwise on each for each thread of the target */
	id_list cpus;	  /* -1 alone for any */
};

MUST_USE struct perch_error *places_of_group(const struct event_list *list, size_t leader,
					     const struct target *target,
					     const struct counters_options *options,
					     struct places *places);

static inline void places_release(struct places *places)
{
	vec_release(&places->cpus);
}
