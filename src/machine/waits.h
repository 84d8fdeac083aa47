/*
 * machine/waits.h: a wait is a sample of time off the CPU. Its time is its end, and its period its
 * length, so a range of time may take only part of it.
 */
#pragma once

#include "abi/sample.h"
#include "base/notes.h"

/* perf sums its short waits by stack, and gives the sums made-up times from this one on. */
static inline bool wait_is_undated(const struct sample *wait)
{
	return wait->time >= UINT64_MAX << 32;
}

static inline uint64_t wait_start(uint64_t time, uint64_t period)
{
	return time - MIN(period, time);
}

static inline void wait_warn_of_undated(const struct notes *notes)
{
	note(notes, NOTE_WARNING,
	     "--time leaves out the waits that perf summed, which have no time; those of "
	     "'perch record --off-cpu' all have one");
}
