/* doctor/known_work.h: work whose events can be counted beforehand. Each is for trial_run(). */
#pragma once

#include "base/error.h"

/* Memory that nothing has touched. A zeroed one has none. */
struct fresh_pages {
	char *start;
	size_t count, page_size;
};

MUST_USE struct perch_error *fresh_pages_map(struct fresh_pages *pages, size_t count);
void fresh_pages_release(struct fresh_pages *pages);
/* Takes one page fault at the start of each of the struct fresh_pages, in order. */
void work_touch_pages(void *pages);

struct repetition {
	uint64_t times;
	volatile uint32_t word;
};

/* These take a struct repetition. */
void work_spin(void *repetition);
void work_write_word(void *repetition);
void work_call_getppid(void *repetition);

#define GETPPID_TRACEPOINT "syscalls:sys_enter_getppid"
