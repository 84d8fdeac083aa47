/* doctor/known_work.h: workloads for trial_run() whose event counts are known beforehand. */
#pragma once

#include "base/error.h"

/* Memory that nothing has touched. A zeroed one has none. */
struct fresh_pages {
	char *start;
	size_t count, page_size;
};

MUST_USE struct perch_error *fresh_pages_map(struct fresh_pages *pages, size_t count);
void fresh_pages_release(struct fresh_pages *pages);
/* Causes one page fault at the start of each page of a struct fresh_pages, in order. */
void work_touch_pages(void *pages);

struct repetition {
	uint64_t times;
	volatile uint32_t word;
};

/* Each repeats its work as often as a struct repetition says. */
void work_spin(void *repetition);
void work_write_word(void *repetition);
void work_call_getppid(void *repetition);

#define GETPPID_TRACEPOINT "syscalls:sys_enter_getppid"
