/* analysis/parallelism.h: how many threads are running, from the records of context switches. */
#pragma once

#include "data/time_ranges.h"
#include "machine/machine.h"

/* A zeroed one has seen nothing. */
struct parallelism {
	struct map states; /* by tid */
	uint32_t running;
	uint64_t first_time, last_time; /* of the records */
	struct time_ranges idle;	/* when none was running */
	struct time_ranges cut;		/* what inject left out, which is neither idle nor busy */
	int cut_depth;
};

MUST_USE struct perch_error *parallelism_take_record(struct parallelism *parallelism,
						     const struct record *record);
/* Sets *@level, which is 1 or more, but 0 for a wait and for the idle task: they do no work. */
MUST_USE struct perch_error *parallelism_at(struct parallelism *parallelism,
					    const struct resolved_sample *sample, uint64_t *level);
void parallelism_release(struct parallelism *parallelism);

/* The part of the wall-clock time that a period accounts for, in thousandths. */
static inline uint64_t latency_of(uint64_t period, uint64_t level)
{
	return likely(level == 1) ? period * 1000 : level ? period * 1000 / level : 0;
}
