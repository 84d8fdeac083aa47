/* metric/readings.h: what every counter has counted so far, whether live or from a file. */
#pragma once

#include "abi/stat_records.h"
#include "event/event.h"
#include "metric/topology.h"

struct count {
	uint64_t value, enabled_ns, running_ns;
};

/* One event, on one CPU or thread. */
struct meter {
	uint32_t event;	    /* its position in the list */
	int cpu;	    /* -1 for any */
	int thread;	    /* a position in the threads; -1 for all */
	bool is_unknown;    /* it could not be read */
	bool is_dropped;    /* that is for good: its CPU went offline, and its group fell apart */
	struct count total; /* since the run began */
};

/* Files hold these numbers. */
enum event_state {
	EVENT_COUNTING,
	EVENT_UNSUPPORTED, /* this machine lacks it */
	EVENT_REFUSED,	   /* for another reason */
	EVENT_BLIND, /* it happens in the kernel, which it may not watch, so 0 means nothing */
};

/* A zeroed set is empty. */
struct readings {
	const struct event_list *list;
	VEC(enum event_state) states; /* of each event */
	VEC(struct meter) meters;
	VEC(struct thread_map_entry) threads;
	struct topology topology;
	uint64_t elapsed_ns;
	uint64_t measured_ns; /* the part of that in which the counters were on */
};

static inline void readings_release(struct readings *readings)
{
	vec_release(&readings->states);
	vec_release(&readings->meters);
	vec_release(&readings->threads);
	topology_release(&readings->topology);
}
