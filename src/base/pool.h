/* base/pool.h: running work on other threads. Those threads take no signals. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* How many CPUs this process may use. */
size_t pool_cpu_count(void);

/* One function in the background. A zeroed job has not started. */
struct job {
	struct perch_error *(*run)(void *context);
	void *context;
	struct perch_error *result;
	pthread_t thread;
	bool running;
};

MUST_USE struct perch_error *job_start(struct job *job, struct perch_error *(*run)(void *context),
				       void *context);
/* Whether job_wait() would have to wait. */
bool job_is_busy(struct job *job);
/* Gives run()'s result, once; NULL if the job never started or was already waited for. */
MUST_USE struct perch_error *job_wait(struct job *job);

/*
 * Calls run(context, i) for each i below @count, spread over the CPUs, lowest first. After an error
 * no more are begun, and that of the lowest i is returned.
 */
MUST_USE struct perch_error *pool_for_each(size_t count,
					   struct perch_error *(*run)(void *context, size_t i),
					   void *context);
