/*
 * stream/stages/totals.h: new running totals for samples that read counters (:S).
 *
 * Readers subtract each value from the one before, so the samples that are passed on need totals
 * of their own deltas alone. A zeroed one has seen nothing.
 */
#pragma once

#include "machine/deltas.h"

struct totals {
	struct threads threads;
	struct deltas deltas;
	struct map shared; /* the new totals that belong to no one thread */
	VEC(uint64_t) values;
};

static inline bool totals_apply_to(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_READ;
}

/* Call for every record. For a sample, sets *@thread. */
MUST_USE struct perch_error *totals_follow(struct totals *totals, const struct recording *recording,
					   const struct record *record, struct thread **thread);
/* Restates @sample, a copy of the one just followed, by @thread's totals or else the shared. */
MUST_USE struct perch_error *totals_restate(struct totals *totals,
					    const struct recording *recording,
					    struct record *sample, struct thread *thread);
void totals_release(struct totals *totals);
