#include "base/pool.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum {
	MOST_WORKERS = 16
};

size_t pool_cpu_count(void)
{
	cpu_set_t allowed;

	/* It fails only where there are more CPUs than the set holds. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return CPU_SETSIZE;
	return CPU_COUNT(&allowed);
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

struct index_range {
	size_t count;
	atomic_size_t next;
	struct perch_error *(*run)(void *context, size_t i);
	void *context;
};

struct worker {
	struct index_range *range;
	struct job job;
	size_t last_index;
};

static struct perch_error *worker_main(void *context)
{
	struct worker *worker = context;
	struct index_range *range = worker->range;

	while ((worker->last_index = range->next++) < range->count) {
		struct perch_error *error = range->run(range->context, worker->last_index);

		if (error) {
			range->next = range->count;
			return error;
		}
	}
	return NULL;
}

struct perch_error *pool_for_each(size_t count, struct perch_error *(*run)(void *context, size_t i),
				  void *context)
{
	struct index_range range = { .count = count, .next = 0, .run = run, .context = context };
	struct worker workers[MOST_WORKERS] = { { .range = &range } };
	size_t worker_count = count > 1 ? pool_cpu_count() : 1;

	worker_count = MIN(worker_count, MIN(count, MOST_WORKERS));
	for (size_t i = 1; i < worker_count; i++) {
		workers[i].range = &range;
		/* The others take over the share of one that cannot start. */
		error_free(job_start(&workers[i].job, worker_main, &workers[i]));
	}
	struct perch_error *first = worker_main(&workers[0]);
	size_t first_index = workers[0].last_index;

	for (size_t i = 1; i < worker_count; i++) {
		AUTO(error_release) struct perch_error *error = job_wait(&workers[i].job);

		if (error && (!first || workers[i].last_index < first_index)) {
			error_free(first);
			first = TAKE(error);
			first_index = workers[i].last_index;
		}
	}
	return first;
}
