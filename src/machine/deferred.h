/* machine/deferred.h: samples that wait for the kernel to send their user frames. */
#pragma once

#include "machine/deltas.h"

enum {
	DEFERRED_LIMIT = 1 << 16 /* for one thread; a system call is seldom sampled so often */
};

/* With its own copy of the record. */
struct waiting_sample {
	struct record record;
	uint64_t cookie;
	const struct task *task;
	struct delta *deltas;
	size_t delta_count;
};

typedef VEC(struct waiting_sample) waiting_samples;

/* A zeroed one is empty. */
struct deferred {
	struct map by_tid; /* to waiting_samples */
};

/* Whether @callchain ends in a cookie: its user frames will come in a CALLCHAIN_DEFERRED record. */
static inline bool callchain_is_deferred(const struct words *callchain)
{
	return callchain->count >= 2 &&
	       callchain->items[callchain->count - 2] == PERF_CONTEXT_USER_DEFERRED;
}

MUST_USE struct perch_error *deferred_hold(struct deferred *deferred, const struct record *record,
					   const struct task *task, const struct delta *deltas,
					   size_t delta_count);
/* The thread's, oldest first; NULL if it never had any. */
waiting_samples *deferred_of(const struct deferred *deferred, int32_t tid);
void waiting_samples_clear(waiting_samples *waiting);
void deferred_forget(struct deferred *deferred, int32_t tid);
void deferred_release(struct deferred *deferred);
