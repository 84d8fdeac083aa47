/* base/clock.h: the time, in nanoseconds. */
#pragma once

#include <sys/time.h>
#include <time.h>

#include "base/macros.h"

static inline uint64_t clock_timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_SEC + time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return clock_timespec_ns(now);
}

static inline bool clock_is_later(struct timespec a, struct timespec b)
{
	return (COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec)) > 0;
}

static inline uint64_t clock_timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SEC + time.tv_usec * NS_PER_US;
}
