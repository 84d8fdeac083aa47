/* Takes a page fault in each of constant[], filled[] and zeroed[]. */
#include <sys/mman.h>
#include <unistd.h>

enum {
	SIZE = 1 << 20
};

const char constant[SIZE] = { 1 };
volatile char filled[SIZE] = { 1 };
volatile char zeroed[64];

int main(void)
{
	unsigned long page_size = sysconf(_SC_PAGESIZE);

	filled[SIZE / 2] = ((const volatile char *)constant)[SIZE / 2];
	/* The start of .bss shares a page with the end of .data, which is present until dropped. */
	madvise((char *)zeroed - (unsigned long)zeroed % page_size, page_size, MADV_DONTNEED);
	zeroed[5] = 1;
	_exit(0);
}
