/*
 * base/pool.h: worker threads. Every thread that perch starts is started here.
 *
 * They block all signals but faults, so handlers run on the caller's threads. None outlives its
 * pool or job: libperch keeps no global state, and so no idle threads.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

enum {
	POOL_MOST_WORKERS = 64
};

/* One for each CPU that this process may run on, or as many as $PERCH_WORKERS says. */
size_t pool_worker_count(void);

/* @worker is below pool_worker_count(), and no two calls of one pool have the same one at once. */
typedef struct perch_error *pool_call(void *context, size_t i, size_t worker);

/*
 * The calls run(context, i) for each i below @count, which begin lowest first. After an error no
 * more begin. Set the first three members, and zero the rest.
 */
struct calls {
	size_t count;
	pool_call *run;
	void *context;

	size_t begun, ended, failed_at;
	struct perch_error *error;
	struct calls *next;
};

/* Workers, of which the thread that owns the pool is number 0. The others start as work comes. */
struct pool;

MUST_USE struct perch_error *pool_new(struct pool **pool);
/* All calls must have been waited for. */
void pool_free(struct pool *pool);
DEFINE_RELEASE(pool_release, struct pool *, pool_free)

/* Queues @calls last, or first if @is_urgent. They must not move until waited for. */
void pool_start(struct pool *pool, struct calls *calls, bool is_urgent);
/* Works until all of @calls, which may be zeroed, have ended. Gives the error of the lowest i. */
MUST_USE struct perch_error *pool_wait(struct pool *pool, struct calls *calls);
/* The same, but those that have not begun never do, and any error is dropped. */
void pool_cancel(struct pool *pool, struct calls *calls);

/* Makes the calls on a pool of their own. */
MUST_USE struct perch_error *pool_for_each(size_t count, pool_call *run, void *context);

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

/* A number that only grows, and that threads can wait on. A zeroed one is at 0. */
struct ticket {
	atomic_uint number, sleepers;
};

/* Returns once the number is no longer @number. */
void ticket_wait_past(struct ticket *ticket, unsigned number);
/* Returns once the number is @number, where it must then stay. */
void ticket_wait_for(struct ticket *ticket, unsigned number);
/* Adds one to the number. */
void ticket_advance(struct ticket *ticket);
