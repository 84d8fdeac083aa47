/* machine/deltas.h: from the running totals in a sample (:S) to what each event counted since. */
#pragma once

#include "machine/threads.h"

struct delta {
	const struct recorded_event *event;
	uint64_t period;
};

/* A zeroed one has seen nothing. */
struct deltas {
	VEC(struct delta) latest; /* of the last sample, but for those that are zero */
	struct map totals;	  /* of counters that are not inherited, by id */
	uint64_t unusable;	  /* values of an unknown event, or that ran backwards */
};

/* Whether each thread has running totals of its own, as it does with inherited counters. */
static inline bool deltas_are_per_thread(const struct attr *attr)
{
	return attr->inherit && attr->sample_type & PERF_SAMPLE_TID;
}

/* Sets deltas->latest. */
MUST_USE struct perch_error *deltas_take(struct deltas *deltas, const struct recording *recording,
					 const struct record *record, struct thread *thread);
void deltas_release(struct deltas *deltas);
