/* machine/sample.h: a sample once the machine has resolved it: its thread, frames and period. */
#pragma once

#include "machine/stacks.h"

/* In the misc of a wait: the thread was waiting for a CPU. Its leaf is then "[runnable]". */
#define MISC_RUNNABLE PERF_RECORD_MISC_SWITCH_OUT_PREEMPT

/* A thread under one name: a rename makes another task. It lasts as long as the machine. */
struct task {
	int32_t pid, tid;
	const char *comm;    /* ":TID" if unknown. Equal names are equal pointers. */
	const char *process; /* its main thread's name when the task was first used, or else comm */
	uint32_t number;     /* from 0, in the order of their first use */
	uint32_t comm_number; /* the same for all tasks of one name */
};

struct resolved_sample {
	const struct record *record; /* record->sample has the time, CPU and all other fields */
	const struct recorded_event *event; /* with :S, a record gives a sample for each member */
	uint64_t period;		    /* with :S, what the member counted since its last */
	const struct task *task;
	frame_id leaf;	/* the frame at the sampled ip */
	stack_id stack; /* the call chain's number, if the analysis has a stack table */

	/* The call chain, innermost first, in the form that machine_options asks for. */
	const frame_id *frames;
	const uint64_t *addresses; /* 0 for a frame that is no code, such as a cut mark */
	uint32_t depth;
	bool has_callchain; /* one was recorded; otherwise this has at most the leaf */
	bool lacks_callers; /* frame pointers led nowhere from its first user frame */
	uint16_t slot;	    /* in its part, if the batch has one */

	uint32_t parallelism; /* with machine_options.with_scheduler: see scheduler_parallelism() */
};
