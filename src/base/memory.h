/* base/memory.h: hints to the kernel about large allocations, and clearing. */
#pragma once

#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"

/* Only the whole pages within. A kernel that refuses the advice does no harm. */
static inline void memory_advise(void *start, size_t size, int advice)
{
	size_t page = getpagesize(), skipped = -(uintptr_t)start % page;

	if (size >= skipped + 8 * page)
		madvise((char *)start + skipped, (size - skipped) / page * page, advice);
}

/*
 * For memory that is about to be filled. One call replaces a fault for each page, or two for a page
 * that is read first, of which the second interrupts every other thread.
 */
static inline void memory_populate(void *start, size_t size)
{
	const int populate_write = 23; /* since Linux 5.14 */

	memory_advise(start, size, populate_write);
}

/* For a table that is read at random: with huge pages, most reads spare a miss in the TLB. */
static inline void memory_use_huge_pages(void *start, size_t size)
{
	if (size >= 4 << 20)
		memory_advise(start, size, MADV_HUGEPAGE);
}

/* Calls libc's memset(): for a few hundred bytes, gcc's inline "rep stos" costs thrice as much. */
static inline void memory_clear(void *start, size_t size)
{
	__asm__("" : "+r"(size));
	memset(start, 0, size);
}

/* Gives the pages back. Afterwards each of them is zero, or as it was. */
static inline void memory_discard(void *start, size_t size)
{
	memory_advise(start, size, MADV_DONTNEED);
}
