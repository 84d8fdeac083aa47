/* capture/hotplug.h: keeps up with CPUs that come and go, or warns of the gaps that they leave. */
#pragma once

#include "base/hash.h"
#include "base/notes.h"
#include "capture/target.h"

/* A zeroed one watches nothing. */
struct hotplug {
	struct map generation_of_cpu; /* those with events of their own, until they go offline for
					 good */
	id_list known; /* each CPU that has been online; empty if new ones do not matter */
	uint64_t next_check_ns;
	/* Measures a whole CPU that has come online from now on; or NULL if nothing can. */
	struct perch_error *(*resume)(void *context, int cpu);
	void *context;
};

/* For threads with a counter on each CPU: adds to @target's CPUs those that may yet come online. */
MUST_USE struct perch_error *hotplug_add_spare_cpus(struct target *target,
						    const struct event_list *list);
/* Before the events are opened. @per_cpu is as in counters_options. */
MUST_USE struct perch_error *hotplug_start(struct hotplug *hotplug, const struct target *target,
					   bool per_cpu);
/* Warns once of each change. Call it often: unless @is_last, most calls do nothing. */
MUST_USE struct perch_error *hotplug_check(struct hotplug *hotplug, bool is_last,
					   const struct notes *notes);
void hotplug_release(struct hotplug *hotplug);
