/*
 * base/pool.h: worker threads. Every thread that perch starts is started here.
 *
 * They block all signals but faults, so handlers run on the caller's threads. Each lives only as
 * long as its work: libperch keeps no global state, and so no idle threads.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* How many CPUs this process may run on. */
size_t pool_cpu_count(void);

/*
 * Calls run(context, i) for each i below @count, lowest first, on up to one thread for each CPU,
 * the caller's among them. After an error no more calls begin, and the error of the lowest i is
 * returned.
 */
MUST_USE struct perch_error *pool_for_each(size_t count,
					   struct perch_error *(*run)(void *context, size_t i),
					   void *context);

/* One call on a thread of its own. For a series of calls, see base/queue.h. Zeroed: not started. */
struct job {
	struct perch_error *(*run)(void *context);
	void *context;
	struct perch_error *result;
	pthread_t thread;
	bool running;
};

/* @job must not move until job_wait(). */
MUST_USE struct perch_error *job_start(struct job *job, struct perch_error *(*run)(void *context),
				       void *context);
/* Whether job_wait() would have to wait. */
bool job_is_busy(struct job *job);
/* Returns run()'s result, once; NULL if the job never started or was already waited for. */
MUST_USE struct perch_error *job_wait(struct job *job);
