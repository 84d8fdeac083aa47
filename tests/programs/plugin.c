/* Takes a given number of page faults in the function WORK, as a library or as a program. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static __attribute__((noinline)) void WORK(volatile char *pages, long size, long count)
{
	for (long i = 0; i < count; i++)
		pages[i * size] = 1;
}

void run(long count)
{
	long size = getpagesize();
	char *pages = mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	madvise(pages, count * size, MADV_NOHUGEPAGE);
	WORK(pages, size, count);
	munmap(pages, count * size);
}

/* Takes counts from standard input, until one is 0. */
int main(void)
{
	char line[32];

	setbuf(stdin, NULL);
	puts("done");
	fflush(stdout);
	while (fgets(line, sizeof(line), stdin) && strtol(line, NULL, 10)) {
		run(strtol(line, NULL, 10));
		puts("done");
		fflush(stdout);
	}
	return 0;
}
