/* machine/scheduler.h: which threads are on a CPU, from the records of context switches. */
#pragma once

#include "data/time_ranges.h"
#include "machine/sample.h"

/* A zeroed one has seen nothing. */
struct scheduler {
	struct map states;		/* from a tid to its enum scheduler_state */
	uint32_t running;		/* how many threads are */
	uint64_t first_time, last_time; /* of the records */
	struct time_ranges idle;	/* when no thread was running */
	struct time_ranges cut;		/* what inject left out, which is neither idle nor busy */
	int cut_depth;
};

/* For each record that is not a sample. */
MUST_USE struct perch_error *scheduler_take(struct scheduler *scheduler,
					    const struct record *record);
/*
 * Sets sample->parallelism to the number of threads that were running. That is at least 1, but 0
 * for a wait and for the idle task, which do no work.
 */
MUST_USE struct perch_error *scheduler_parallelism(struct scheduler *scheduler,
						   struct resolved_sample *sample);
void scheduler_release(struct scheduler *scheduler);
