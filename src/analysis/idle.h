/* analysis/idle.h: the wall-clock time in which no thread ran, which latency's shares include. */
#pragma once

#include "machine/scheduler.h"

struct idle_part {
	uint64_t time; /* the start of its quantum */
	uint64_t length;
};

/* A zeroed one is empty. */
struct idle {
	VEC(struct idle_part) parts; /* one for each quantum that has any */
	uint64_t length, busy_length;
};

/* Only the times in both @times and @more count; each may be NULL. A @quantum of 0 is endless. */
MUST_USE struct perch_error *idle_measure(struct idle *idle, const struct scheduler *scheduler,
					  const struct time_ranges *times,
					  const struct time_ranges *more, uint64_t quantum);

/* An event need not count time, so @length is scaled as the busy time is to its @busy_latency. */
static inline uint64_t idle_latency(const struct idle *idle, uint64_t length, uint64_t busy_latency)
{
	double latency = (double)busy_latency * (double)length / (double)MAX(idle->busy_length, 1);

	return (uint64_t)MIN(latency, 0x1p62);
}
