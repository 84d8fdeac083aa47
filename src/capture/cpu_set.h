/* capture/cpu_set.h: on which CPUs a group of events has to be opened. */
#pragma once

#include "capture/counters.h"

struct cpu_set {
	bool is_cpu_wide; /* one counter for each CPU; otherwise one for each CPU and thread */
	id_list cpus;	  /* just -1 for counters that follow a thread to any CPU */
};

MUST_USE struct perch_error *cpu_set_of_group(const struct event_list *list, size_t leader,
					      const struct target *target,
					      const struct counters_options *options,
					      struct cpu_set *set);

static inline void cpu_set_release(struct cpu_set *set)
{
	vec_release(&set->cpus);
}
