/* symbol/sample_clock.h: when a file was written, by the clock that stamped the samples. */
#pragma once

#include "symbol/symbols.h"

/* NTP slews the other clocks against the samples' by at most one part in this many. */
#define SAMPLE_CLOCK_DRIFT_ONE_IN 2000

/* In nanoseconds by the samples' clock; negative before that clock started. */
struct time_bounds {
	int64_t earliest, latest;
};

#define TIME_UNKNOWN ((struct time_bounds){ INT64_MIN, INT64_MAX })

/*
 * Converts @time, a time of day on this machine or a file's timestamp. The bounds are milliseconds
 * apart if the recording has a clock reference, and seconds apart if it only seems to be of this
 * boot. Otherwise they are TIME_UNKNOWN, as they are under --symfs, where files are copies.
 */
struct time_bounds sample_clock_at(const struct symbols *symbols, struct timespec time);
