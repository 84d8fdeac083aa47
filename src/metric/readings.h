/* metric/readings.h: what every counter has counted so far, whether live or from a file. */
#pragma once

#include "abi/stat_records.h"
#include "event/event.h"
#include "metric/topology.h"

struct count {
	uint64_t value, enabled_ns, running_ns;
};

/* The running total of one event on one CPU or thread: a counter's, or a tool event's. */
struct meter {
	uint32_t event;	    /* its position in the list */
	int cpu;	    /* -1 for any */
	int thread;	    /* a position in the threads; -1 for all */
	bool is_unknown;    /* it could not be read */
	bool is_dropped;    /* it never will be: its CPU went offline, and its group fell apart */
	struct count total; /* since the run began */
};

/* Whether an event can be counted. The numbers are stored in files: do not reorder them. */
enum event_state {
	EVENT_COUNTING,
	EVENT_UNSUPPORTED, /* this machine lacks it */
	EVENT_REFUSED,	   /* the kernel would not open it, for another reason */
	/* It happens in the kernel, which we may not measure, so a count of 0 means nothing. */
	EVENT_BLIND,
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
