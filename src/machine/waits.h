/* machine/waits.h: a sample of time off the CPU lasts, so a range of time takes only part of it. */
#pragma once

#include "data/time_ranges.h"
#include "machine/machine.h"

/* perf sums its short waits by stack, and gives the sums times from this one on. */
static inline bool wait_is_undated(const struct sample *wait)
{
	return wait->time >= UINT64_MAX << 32;
}

/* A wait's time is its end, and its period its length. */
static inline uint64_t wait_start(uint64_t time, uint64_t period)
{
	return time - MIN(period, time);
}

/* Gives @sink a sample for each of @wait's parts: see struct time_parts. */
MUST_USE struct perch_error *wait_split(const struct resolved_sample *wait,
					const struct time_ranges *times, uint64_t quantum,
					const struct machine_sink *sink);
void wait_warn_of_undated(const struct notes *notes);
