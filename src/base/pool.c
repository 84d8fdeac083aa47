#include "base/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

/* Most waits are shorter than it takes to sleep and be woken. */
#define SPIN_NS (100 * NS_PER_US)
#define ADDRESSES_PER_WORKER (128 << 20)
#define TASKS_PER_WORKER 32

static uint64_t workers_wanted(void)
{
	uint64_t count;
	cpu_set_t allowed;

	if (text_to_u64(getenv("PERCH_WORKERS") ?: "", &count) && count)
		return count;
	/* It fails only where there are more CPUs than the set holds. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return POOL_MOST_WORKERS;
	return CPU_COUNT(&allowed);
}

static size_t within_limit(size_t count, int resource, rlim_t per_worker)
{
	struct rlimit limit;

	if (count == 1 || getrlimit(resource, &limit) < 0)
		return count;
	return MIN(count, 1 + limit.rlim_cur / per_worker);
}

/* Workers must leave room for the work, and tasks for a program that is being recorded. */
size_t pool_worker_count(void)
{
	size_t count = MIN(workers_wanted(), POOL_MOST_WORKERS);

	count = within_limit(count, RLIMIT_AS, ADDRESSES_PER_WORKER);
	return within_limit(count, RLIMIT_NPROC, TASKS_PER_WORKER);
}

static void *job_main(void *argument)
{
	struct job *job = argument;

	job->result = job->run(job->context);
	return NULL;
}

struct perch_error *job_start(struct job *job, struct perch_error *(*run)(void *context),
			      void *context)
{
	/* Blocked, one of these would end the process without its handler. */
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t all, before;

	*job = (struct job){ .run = run, .context = context };
	sigfillset(&all);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&all, faults[i]);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int os_code = pthread_create(&job->thread, NULL, job_main, job);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (os_code)
		return error_os(os_code, "check 'ulimit -u' and 'ulimit -v'",
				"cannot start a thread");
	job->running = true;
	return NULL;
}

bool job_is_busy(struct job *job)
{
	if (job->running && pthread_tryjoin_np(job->thread, NULL) == 0)
		job->running = false;
	return job->running;
}

struct perch_error *job_wait(struct job *job)
{
	if (job->running)
		pthread_join(job->thread, NULL);
	job->running = false;
	return TAKE(job->result);
}

void ticket_wait_past(struct ticket *ticket, unsigned number)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	while (ticket->number == number) {
		if (clock_ns(CLOCK_MONOTONIC) - start < SPIN_NS) {
			sched_yield();
			continue;
		}
		ticket->sleepers++;
		syscall(SYS_futex, &ticket->number, FUTEX_WAIT_PRIVATE, number, NULL);
		ticket->sleepers--;
	}
}

void ticket_wait_for(struct ticket *ticket, unsigned number)
{
	for (unsigned now; (now = ticket->number) != number;)
		ticket_wait_past(ticket, now);
}

void ticket_advance(struct ticket *ticket)
{
	ticket->number++;
	if (ticket->sleepers)
		syscall(SYS_futex, &ticket->number, FUTEX_WAKE_PRIVATE, INT_MAX);
}

struct pool {
	pthread_mutex_t lock;
	struct calls *queue; /* those with calls that have not begun */
	bool is_closing;
	struct ticket work; /* for the workers */
	struct ticket news; /* for the owner, who also waits for calls to end */
	size_t worker_count, most_workers;
	struct worker {
		struct pool *pool;
		struct job job;
	} workers[POOL_MOST_WORKERS];
};

/* A worker holds the lock for a moment only, so sleeping for it would cost more than the wait. */
static void lock_pool(struct pool *pool)
{
	for (int tries = 0; tries < 100; tries++)
		if (!pthread_mutex_trylock(&pool->lock))
			return;
	pthread_mutex_lock(&pool->lock);
}

static void begin_no_more(struct pool *pool, struct calls *calls)
{
	struct calls **link = &pool->queue;

	while (*link && *link != calls)
		link = &(*link)->next;
	if (*link)
		*link = calls->next;
	calls->count = calls->begun;
}

/* Lets go of the lock meanwhile. Never inlined, so that a profile shows what is parallel. */
static NEVER_INLINE void pool_make_call(struct pool *pool, struct calls *calls, size_t worker)
{
	size_t i = calls->begun++;

	if (calls->begun == calls->count)
		begin_no_more(pool, calls);
	pthread_mutex_unlock(&pool->lock);
	struct perch_error *error = calls->run(calls->context, i, worker);

	lock_pool(pool);
	if (error && (!calls->error || i < calls->failed_at)) {
		error_free(calls->error);
		calls->error = TAKE(error);
		calls->failed_at = i;
		begin_no_more(pool, calls);
	}
	error_free(error);
	if (++calls->ended == calls->count)
		ticket_advance(&pool->news);
}

/* Lets go of the lock meanwhile. */
static void idle(struct pool *pool, struct ticket *ticket)
{
	unsigned number = ticket->number;

	pthread_mutex_unlock(&pool->lock);
	ticket_wait_past(ticket, number);
	lock_pool(pool);
}

static struct perch_error *worker_main(void *context)
{
	struct worker *worker = context;
	struct pool *pool = worker->pool;
	HOLD(&pool->lock);

	while (!pool->is_closing) {
		if (pool->queue)
			pool_make_call(pool, pool->queue, worker - pool->workers);
		else
			idle(pool, &pool->work);
	}
	return NULL;
}

struct perch_error *pool_new(struct pool **pool)
{
	*pool = NEED(malloc(sizeof(**pool)));
	**pool = (struct pool){ .lock = PTHREAD_MUTEX_INITIALIZER,
				.worker_count = 1,
				.most_workers = pool_worker_count() };
	return NULL;
}

void pool_free(struct pool *pool)
{
	lock_pool(pool);
	pool->is_closing = true;
	pthread_mutex_unlock(&pool->lock);
	ticket_advance(&pool->work);
	for (size_t i = 1; i < pool->worker_count; i++)
		error_free(job_wait(&pool->workers[i].job));
	free(pool);
}

void pool_start(struct pool *pool, struct calls *calls, bool is_urgent)
{
	struct calls **link = &pool->queue;
	size_t waiting = calls->count;

	if (!waiting)
		return;
	lock_pool(pool);
	for (const struct calls *queued = pool->queue; queued; queued = queued->next)
		waiting += queued->count - queued->begun;
	while (*link && !is_urgent)
		link = &(*link)->next;
	calls->next = *link;
	*link = calls;
	pthread_mutex_unlock(&pool->lock);
	ticket_advance(&pool->work);
	while (pool->worker_count < MIN(waiting, pool->most_workers)) {
		struct worker *worker = &pool->workers[pool->worker_count++];

		worker->pool = pool;
		/* The others take over the share of one that cannot start. */
		error_free(job_start(&worker->job, worker_main, worker));
	}
}

struct perch_error *pool_wait(struct pool *pool, struct calls *calls)
{
	lock_pool(pool);
	while (calls->ended < calls->count) {
		if (pool->queue)
			pool_make_call(pool, calls->begun < calls->count ? calls : pool->queue, 0);
		else
			idle(pool, &pool->news);
	}
	pthread_mutex_unlock(&pool->lock);
	return TAKE(calls->error);
}

void pool_cancel(struct pool *pool, struct calls *calls)
{
	lock_pool(pool);
	begin_no_more(pool, calls);
	pthread_mutex_unlock(&pool->lock);
	error_free(pool_wait(pool, calls));
}

struct perch_error *pool_for_each(size_t count, pool_call *run, void *context)
{
	struct calls calls = { .count = count, .run = run, .context = context };
	AUTO(pool_release) struct pool *pool = NULL;

	TRY(pool_new(&pool));
	pool_start(pool, &calls, false);
	return pool_wait(pool, &calls);
}
