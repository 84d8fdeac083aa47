/*
 * Spends CPU time in tasks that are shorter than a sampling period.
 *
 *   threads N US MS     N threads, one after another, spend US microseconds each in brief();
 *   processes N US MS   or N processes. The main thread then spends MS milliseconds in steady().
 *   readers N KB MS     N processes have the kernel make KB kilobytes of random numbers each.
 *
 * It prints the CPU time of steady() and of everything, in nanoseconds.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long brief_ns;

static long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

#define SPEND(ns) \
	for (long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + (ns); \
	     clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;) \
		for (volatile int i = 0; i < 10000; i++)

static __attribute__((noinline)) void *brief(void *unused)
{
	SPEND(brief_ns);
	return unused;
}

static __attribute__((noinline)) void steady(long ns)
{
	SPEND(ns);
}

int main(int argc, char **argv)
{
	struct rusage children;
	pthread_t thread;

	if (argc != 5)
		return 1;
	brief_ns = atol(argv[3]) * 1000;
	for (long left = atol(argv[2]); left--;) {
		if (strcmp(argv[1], "threads") == 0) {
			if (pthread_create(&thread, NULL, brief, NULL) ||
			    pthread_join(thread, NULL))
				return 1;
		} else if (!fork()) {
			if (strcmp(argv[1], "readers") == 0)
				_exit(getrandom(malloc(brief_ns), brief_ns, 0) < 0);
			_exit(brief(NULL) != NULL);
		} else {
			wait(NULL);
		}
	}
	steady(atol(argv[4]) * 1000000);
	getrusage(RUSAGE_CHILDREN, &children);
	printf("%ld %ld\n", atol(argv[4]) * 1000000,
	       clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
		       (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000000L +
		       (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1000);
	return 0;
}
