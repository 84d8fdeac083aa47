/* Thread k, named "workerK", makes k getsid calls before each of its 200k getppid calls. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	THREADS = 3,
	LOOPS = 200
};

static pthread_barrier_t all_named;

static void *work(void *number)
{
	int k = *(int *)number;
	char name[32];

	snprintf(name, sizeof(name), "worker%d", k);
	prctl(PR_SET_NAME, name);
	pthread_barrier_wait(&all_named);
	for (int loop = 1; loop <= LOOPS * k; loop++) {
		for (int i = 0; i < k; i++)
			getsid(0);
		getppid();
		if (loop % 50 == 0)
			sched_yield();
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];
	int numbers[THREADS];
	cpu_set_t one_cpu; /* each CPU would have its own unsampled tail */

	CPU_ZERO(&one_cpu);
	CPU_SET(sched_getcpu(), &one_cpu);
	sched_setaffinity(0, sizeof(one_cpu), &one_cpu);
	pthread_barrier_init(&all_named, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i + 1;
		pthread_create(&threads[i], NULL, work, &numbers[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
