/*
 * stat/meters.h: fills a struct readings from open counters, and from the clock and /proc for the
 * tool events duration_time, user_time and system_time.
 */
#pragma once

#include "capture/counters.h"
#include "capture/workload.h"
#include "metric/readings.h"

/* Initialize .counters, .target, .workload and .readings; the rest starts zeroed. */
struct meters {
	const struct counters *counters;
	const struct target *target;
	const struct workload *workload;
	struct readings *readings;

	bool is_on;
	uint64_t settled_ns;	     /* when the times were last brought up to date */
	VEC(size_t) first_of_event;  /* the position of each event's first meter */
	VEC(struct time_mark) marks; /* the last reading of each user_time and system_time meter */
	struct bytes buffer;
};

/* Fills in the readings' states, threads and meters, all at zero. Set readings->list first. */
MUST_USE struct perch_error *meters_start(struct meters *meters, bool time_each_thread);
/* Call it just before enabling the counters, and just after disabling them. */
MUST_USE struct perch_error *meters_switch(struct meters *meters, bool on);
/* One read(2) for each group on each CPU or thread. */
MUST_USE struct perch_error *meters_read(struct meters *meters);
/* Does not release the readings. */
void meters_release(struct meters *meters);
