/*
 * Loads that are large in one way. Each prints "ready" and then serves lines of standard input.
 *
 *   threads N      has N more threads; at the end of the input each calls getppid once
 *   maps N FILE    maps the code of FILE N times; a %d in FILE stands for 0 to N - 1
 *   forks          for each number on standard input, starts that many processes, of which a few
 *                  exec, and replies with a line
 *   renames        the same, but two threads share that many renames, each to a new name
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	BROOD = 50
};

static pthread_barrier_t input_has_ended;

static void say(const char *line)
{
	puts(line);
	fflush(stdout);
}

static void wait_for_end_of_input(void)
{
	say("ready");
	while (getchar() != EOF)
		;
}

static void *call_once(void *unused)
{
	pthread_barrier_wait(&input_has_ended);
	getppid();
	return unused;
}

static int threads(int count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
	pthread_barrier_init(&input_has_ended, NULL, count + 1);
	while (count--)
		if (pthread_create(&thread, &small, call_once, NULL))
			return 1;
	wait_for_end_of_input();
	pthread_barrier_wait(&input_has_ended);
	pthread_exit(NULL);
}

static int maps(int count, const char *pattern)
{
	char path[4096];

	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), pattern, i);
		int fd = open(path, O_RDONLY);

		if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			return 1;
		close(fd);
	}
	wait_for_end_of_input();
	return 0;
}

static int end_at_once(void *unused)
{
	return unused != NULL;
}

/* Most share its memory, which makes them ten times cheaper. */
static int forks(void)
{
	static _Alignas(16) char stacks[BROOD][4096];

	say("ready");
	for (int count; scanf("%d", &count) == 1; say("done"))
		for (; count > 0; count -= BROOD) {
			if (!fork())
				_exit(execl("/proc/self/exe", "crowd", NULL));
			for (int i = 1; i < BROOD; i++)
				if (clone(end_at_once, stacks[i], CLONE_VM | SIGCHLD, NULL) < 0)
					return 1;
			while (wait(NULL) > 0)
				;
		}
	return 0;
}

static void *take_names(void *count)
{
	static _Atomic unsigned long taken;
	char name[16];

	for (int i = *(int *)count / 2; i--;) {
		snprintf(name, sizeof(name), "job %011lu", taken++ % 100000000000);
		prctl(PR_SET_NAME, name);
		for (volatile int work = 0; work < 2000; work++) /* or the rings would overflow */
			;
	}
	return NULL;
}

static int renames(void)
{
	pthread_t other;

	say("ready");
	for (int count; scanf("%d", &count) == 1; say("done")) {
		if (pthread_create(&other, NULL, take_names, &count))
			return 1;
		take_names(&count);
		pthread_join(other, NULL);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "threads"))
		return threads(atoi(argv[2]));
	if (argc > 3 && !strcmp(argv[1], "maps"))
		return maps(atoi(argv[2]), argv[3]);
	if (argc > 1 && !strcmp(argv[1], "forks"))
		return forks();
	if (argc > 1 && !strcmp(argv[1], "renames"))
		return renames();
	return 0;
}
