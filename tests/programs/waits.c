/*
 * Threads that share one CPU: "napper" sleeps 300 ms in long_nap() and 100 ms in short_naps(), two
 * named "spinner" each run for 150 ms, and the main thread waits for them.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

static long ns_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

__attribute__((noinline)) void long_nap(void)
{
	sink += usleep(300000);
}

__attribute__((noinline)) void short_naps(void)
{
	for (int i = 0; i < 10; i++)
		sink += usleep(10000);
}

__attribute__((noinline)) void spin(void)
{
	while (ns_of(CLOCK_THREAD_CPUTIME_ID) < 150000000)
		for (int i = 0; i < 100000; i++)
			sink += i;
}

struct job {
	const char *name;
	pthread_t thread;
};

static void *run(void *context)
{
	const struct job *job = context;

	pthread_setname_np(pthread_self(), job->name);
	if (job->name[0] == 'n') {
		long_nap();
		short_naps();
	} else {
		spin();
	}
	return NULL;
}

int main(void)
{
	struct job jobs[] = { { "napper" }, { "spinner" }, { "spinner" } };
	cpu_set_t one = {};

	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < 3; i++)
		pthread_create(&jobs[i].thread, NULL, run, &jobs[i]);
	for (int i = 0; i < 3; i++)
		pthread_join(jobs[i].thread, NULL);
	return 0;
}
