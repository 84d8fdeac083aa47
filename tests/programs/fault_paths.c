/*
 * Takes a known number of page faults in touch(), along each of these paths:
 *
 *	main > alpha > (through) > touch		400
 *	main > beta > touch				200
 *	main > beta > descend x 3 > touch		100
 *	work > beta > touch				 80	in a thread named "work;er"
 *	work > beta > descend x 3 > touch		 40
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int calls;

static inline __attribute__((always_inline)) void poke(volatile char *page)
{
	*page = 1; /* the faulting line */
}

APART static void touch(long pages)
{
	long size = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise(memory, pages * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++)
		poke(memory + i * size);
	calls++;
}

static inline __attribute__((always_inline)) void through(long pages)
{
	touch(pages);
	calls++;
}

APART static void alpha(long pages)
{
	through(pages);
}

APART static void descend(int depth, long pages)
{
	if (depth > 1)
		descend(depth - 1, pages);
	else
		touch(pages);
	calls++;
}

APART static void beta(long pages)
{
	touch(2 * pages);
	descend(3, pages);
}

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "work;er");
	beta(40);
	return unused;
}

int main(void)
{
	pthread_t thread;

	calls = 0; /* its page's fault is main's */
	alpha(400);
	beta(100);
	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
