/*
 * Makes known numbers of getppid and getsid calls, which nothing else in a process makes.
 *
 *   threads [hop]  thread k of 1 to 4 does 1000k rounds of k getsid calls and one getppid
 *   reuse          two processes with the same pid, one after the other, do 100 and 30 rounds
 *   exec           the main thread does 100 rounds; another does 30, execs, and does 20 more
 *   rounds N       N rounds of one getsid and one getppid
 *   flood N        the same while its parent is stopped
 *   serve          for each number on standard input, that many rounds and a line in reply
 *   breed          starts threads until standard input ends; each then does 10 rounds
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/sched.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MOST_BRED = 400,
	STATUS_NOT_POSSIBLE = 77
};

static cpu_set_t allowed;
static int hops;

/* Each thread has an unsampled tail on each CPU, so a thread moves only after a sample. */
static void pin(long turn)
{
	long skip = turn % CPU_COUNT(&allowed);
	cpu_set_t only;

	CPU_ZERO(&only);
	for (int cpu = 0; !CPU_COUNT(&only); cpu++)
		if (CPU_ISSET(cpu, &allowed) && !skip--)
			CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
}

static void rounds(long count, long getsids)
{
	for (long i = 0; i < count; i++) {
		if (hops && i % 100 == 0)
			pin(i / 100 + getsids);
		for (long j = 0; j < getsids; j++)
			syscall(SYS_getsid, 0);
		syscall(SYS_getppid);
		if (getsids > 1 && i % 50 == 0)
			sched_yield();
	}
}

static void *numbered_thread(void *number)
{
	long k = *(long *)number;

	pin(k);
	rounds(1000 * k, k);
	return NULL;
}

static int threads(void)
{
	static long numbers[] = { 1, 2, 3, 4 };
	pthread_t started[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&started[i], NULL, numbered_thread, &numbers[i]);
	for (int i = 0; i < 4; i++)
		pthread_join(started[i], NULL);
	return 0;
}

static pid_t child_with_pid(pid_t wanted, long count)
{
	struct clone_args how = { .exit_signal = SIGCHLD,
				  .set_tid = wanted ? (uintptr_t)&wanted : 0,
				  .set_tid_size = wanted != 0 };
	pid_t pid = syscall(SYS_clone3, &how, sizeof(how));

	if (pid < 0)
		exit(STATUS_NOT_POSSIBLE);
	if (pid == 0) {
		rounds(count, 1);
		_exit(0);
	}
	return waitpid(pid, NULL, 0);
}

static void *exec_thread(void *unused)
{
	rounds(30, 1);
	execl("/proc/self/exe", "known_calls", "rounds", "20", NULL);
	return unused;
}

static void read_stat(const char *path, char *state, int *parent)
{
	FILE *file = fopen(path, "r");

	if (!file || fscanf(file, "%*d %*s %c %d", state, parent) != 2)
		exit(1);
	fclose(file);
}

static int flood(long count)
{
	int parent, grandparent;
	char path[32], state;

	read_stat("/proc/self/stat", &state, &parent); /* getppid() would be counted */
	snprintf(path, sizeof(path), "/proc/%d/stat", parent);
	kill(parent, SIGSTOP);
	while (state != 'T')
		read_stat(path, &state, &grandparent);
	rounds(count, 1);
	return kill(parent, SIGCONT);
}

static int serve(void)
{
	for (long count; scanf("%ld", &count) == 1; fflush(stdout)) {
		rounds(count, 1);
		puts("done");
	}
	return 0;
}

static void *bred_thread(void *unused)
{
	poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, -1);
	rounds(10, 1);
	return unused;
}

static int breed(void)
{
	static pthread_t started[MOST_BRED];
	int count = 0;

	puts("breeding");
	fflush(stdout);
	do
		pthread_create(&started[count++], NULL, bred_thread, NULL);
	while (count < MOST_BRED && !poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 1));
	for (int i = 0; i < count; i++)
		pthread_join(started[i], NULL);
	printf("%d\n", count);
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? atol(argv[2]) : 0;
	pthread_t thread;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	hops = argc > 2 && !strcmp(argv[2], "hop");
	if (!strcmp(mode, "threads"))
		return threads();
	if (!strcmp(mode, "breed"))
		return breed();
	pin(0);
	if (!strcmp(mode, "reuse"))
		return child_with_pid(child_with_pid(0, 100), 30) < 0;
	if (!strcmp(mode, "flood"))
		return flood(count);
	if (!strcmp(mode, "serve"))
		return serve();
	if (!strcmp(mode, "exec")) {
		rounds(100, 1);
		pthread_create(&thread, NULL, exec_thread, NULL);
		return pthread_join(thread, NULL);
	}
	rounds(count, 1);
	return 0;
}
