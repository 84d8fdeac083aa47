/*
 * capture/hotplug.h: notices CPUs that go offline or come online during a run, and resumes
 * measuring them or warns of the gap.
 */
#pragma once

#include "base/hash.h"
#include "base/notes.h"
#include "capture/target.h"

/* A zeroed one checks nothing. */
struct hotplug {
	/*
	 * For each CPU with CPU-wide events, a number that changes whenever it comes online; 0 once
	 * it is no longer measured.
	 */
	struct map generation_of_cpu;
	id_list known; /* each CPU that has been online; empty if new ones do not matter */
	uint64_t next_check_ns;
	/* Starts measuring a CPU that has come online. NULL if the caller cannot do that. */
	struct perch_error *(*resume)(void *context, int cpu);
	void *context;
};

/* For threads with a counter on each CPU: adds to @target's CPUs those that may yet come online. */
MUST_USE struct perch_error *hotplug_add_spare_cpus(struct target *target,
						    const struct event_list *list);
/* Before the events are opened. @per_cpu is as in counters_options. */
MUST_USE struct perch_error *hotplug_start(struct hotplug *hotplug, const struct target *target,
					   bool per_cpu);
/* Warns once of each change. Call it often: it reads sysfs only now and then, or if @is_last. */
MUST_USE struct perch_error *hotplug_check(struct hotplug *hotplug, bool is_last,
					   const struct notes *notes);
void hotplug_release(struct hotplug *hotplug);
