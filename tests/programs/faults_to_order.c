/*
 * Obeys lines on standard input, and answers each with an empty one:
 *
 *	a N, b N	take N page faults in touch(), called by alpha() or by beta()
 *	t N		start and end N threads
 *	n NAME		take that name
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int calls;

APART static void touch(long pages)
{
	long size = sysconf(_SC_PAGESIZE);
	volatile char *memory =
		mmap(NULL, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++)
		memory[i * size] = 1;
	munmap((void *)memory, pages * size);
}

APART static void alpha(long pages)
{
	touch(pages);
	calls++;
}

APART static void beta(long pages)
{
	touch(pages);
	calls++;
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void churn_threads(long count)
{
	for (pthread_t thread; count--;)
		if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
			abort();
}

int main(void)
{
	for (char line[64]; fgets(line, sizeof(line), stdin); puts(""), fflush(stdout)) {
		long count = strtol(line + 1, NULL, 10);

		line[strcspn(line, "\n")] = '\0';
		if (*line == 'n')
			prctl(PR_SET_NAME, line + 2);
		else
			(*line == 'a' ? alpha : *line == 'b' ? beta : churn_threads)(count);
	}
	return 0;
}
