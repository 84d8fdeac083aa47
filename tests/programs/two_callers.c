/*
 * A known call graph: spin() runs three times as long under often() as under seldom().
 * usage: two_callers MILLISECONDS [CPU...]; it moves to each CPU in turn before it spins.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

static long used_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void spin(long microseconds)
{
	for (long end = used_microseconds() + microseconds; used_microseconds() < end;)
		for (int i = 0; i < 100000; i++)
			sink += i;
}

static void often(long microseconds)
{
	spin(3 * microseconds);
	sink++;
}

static void seldom(long microseconds)
{
	spin(microseconds);
	sink++;
}

static void move_to(const char *cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(atoi(cpu), &only);
	if (sched_setaffinity(0, sizeof(only), &only) < 0)
		exit(2);
}

int main(int argc, char **argv)
{
	long quarter = argc > 1 ? atol(argv[1]) * 250 : 0;

	for (int i = 2; i < argc; i++)
		move_to(argv[i]);
	often(quarter);
	seldom(quarter);
	return 0;
}
