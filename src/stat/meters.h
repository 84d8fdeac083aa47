/* stat/meters.h: readings from open counters, and from the clocks that stand in for some. */
#pragma once

#include "capture/counters.h"
#include "capture/workload.h"
#include "metric/readings.h"

/* The caller sets the first four; the rest starts zeroed. */
struct meters {
	const struct counters *counters;
	const struct target *target;
	const struct workload *workload;
	struct readings *readings;

	bool is_on;
	uint64_t settled_ns;	     /* when the times were last brought up to date */
	VEC(size_t) first_of_event;  /* the position of each event's first meter */
	VEC(struct time_mark) marks; /* of the meters of user_time and system_time */
	struct bytes buffer;
};

/* Fills in the readings' states, threads and meters, all at zero. Their list is set already. */
MUST_USE struct perch_error *meters_start(struct meters *meters, bool time_each_thread);
/* Tells that the counters are about to go on, or have gone off. */
MUST_USE struct perch_error *meters_switch(struct meters *meters, bool on);
/* One read(2) for each group on each CPU or thread. */
MUST_USE struct perch_error *meters_read(struct meters *meters);
/* Leaves the readings. */
void meters_release(struct meters *meters);
