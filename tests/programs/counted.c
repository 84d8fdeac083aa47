/*
 * Does an exactly known amount of work.
 *
 * usage: counted STEP...
 *	calls=N		N getppid calls
 *	writes=N	N stores to `watched`
 *	pages=N		touches N fresh pages
 *	child=N		a child process makes N getppid calls
 *	threads=N	thread k, of 1 to N, makes 100 * k getppid calls once `go` is reached
 *	cpu=N		moves to that CPU
 *	sleep=MS
 *	wait		prints "ready", and reads a line
 *	go		lets the threads work, and joins them
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long watched;
static pthread_t threads[64];
static long calls_of_thread[64], thread_count;
static sem_t go;

static void call(long count)
{
	while (count--)
		syscall(SYS_getppid);
}

static void *work(void *count)
{
	sem_wait(&go);
	call(*(long *)count);
	return NULL;
}

static void start_threads(long count)
{
	sem_init(&go, 0, 0);
	for (thread_count = 0; thread_count < count; thread_count++) {
		calls_of_thread[thread_count] = 100 * (thread_count + 1);
		pthread_create(&threads[thread_count], NULL, work, &calls_of_thread[thread_count]);
	}
}

static void join_threads(void)
{
	for (long i = 0; i < thread_count; i++)
		sem_post(&go);
	for (long i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
}

static void touch_pages(long count)
{
	long size = getpagesize();
	volatile char *pages = mmap(NULL, count * size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, count * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		pages[i * size] = 1;
}

static void call_in_child(long count)
{
	if (fork() == 0) {
		call(count);
		_exit(0);
	}
	wait(NULL);
}

static void move_to(long cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		exit(1);
}

static void write_watched(long count)
{
	while (count--)
		watched = count;
}

static void wait_for_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *value = argv[i];
		const char *step = strsep(&value, "=");
		long n = value ? strtol(value, NULL, 10) : 0;

		if (!strcmp(step, "calls"))
			call(n);
		else if (!strcmp(step, "writes"))
			write_watched(n);
		else if (!strcmp(step, "pages"))
			touch_pages(n);
		else if (!strcmp(step, "child"))
			call_in_child(n);
		else if (!strcmp(step, "threads"))
			start_threads(n);
		else if (!strcmp(step, "cpu"))
			move_to(n);
		else if (!strcmp(step, "sleep"))
			usleep(n * 1000);
		else if (!strcmp(step, "wait"))
			wait_for_line();
		else if (!strcmp(step, "go"))
			join_threads();
		else
			return 2;
	}
	return 0;
}
