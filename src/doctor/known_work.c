/* doctor/known_work.c: work whose events can be counted beforehand. */
#include "doctor/known_work.h"

#include <errno.h>
#include <sys/mman.h>

struct perch_error *fresh_pages_map(struct fresh_pages *pages, size_t count)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	void *start = mmap(NULL, count * page_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return error_os(errno, NULL, "cannot map %zu pages", count);
	madvise(start, count * page_size, MADV_NOHUGEPAGE); /* it fails where there are none */
	*pages = (struct fresh_pages){ .start = start, .count = count, .page_size = page_size };
	return NULL;
}

void fresh_pages_release(struct fresh_pages *pages)
{
	if (pages->start)
		munmap(TAKE(pages->start), pages->count * pages->page_size);
}

/* A sanitizer would take faults in its own memory as well. */
__attribute__((no_sanitize("address", "thread"))) void work_touch_pages(void *pages)
{
	const struct fresh_pages *fresh = pages;

	for (size_t i = 0; i < fresh->count; i++)
		((volatile char *)fresh->start)[i * fresh->page_size] = 1;
}

void work_spin(void *repetition)
{
	for (uint64_t left = ((struct repetition *)repetition)->times; left; left--)
		__asm__ volatile("" : "+r"(left));
}

void work_write_word(void *repetition)
{
	struct repetition *writes = repetition;

	for (uint32_t i = 0; i < writes->times; i++)
		writes->word = i;
}

void work_call_getppid(void *repetition)
{
	for (uint64_t left = ((struct repetition *)repetition)->times; left; left--)
		getppid();
}
