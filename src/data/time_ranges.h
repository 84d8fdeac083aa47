/* data/time_ranges.h: the ranges of --time, and cutting an interval to fit them. */
#pragma once

#include "base/vec.h"
#include "data/features.h"

struct time_range {
	uint64_t first, last; /* in ns, both included */
	/* Where an interval is cut: at @last, or 1 ns later if the next slice starts there. */
	uint64_t end;
};

/* Sorted, and not overlapping. */
struct time_ranges {
	VEC(struct time_range) ranges;
};

/* --time: "START,END" in seconds, several of those, or shares of the recording ("10%/2"). */
MUST_USE struct perch_error *time_ranges_parse(struct time_ranges *times, const char *text,
					       const struct features *features);
/* Whether @time is in a range. With no ranges, every time is. */
bool time_ranges_admit(const struct time_ranges *times, uint64_t time);
void time_ranges_release(struct time_ranges *times);

/*
 * Iterates over the parts of the interval from @start to @end that lie in the ranges. No part
 * crosses a multiple of @quantum.
 */
struct time_parts {
	const struct time_ranges *times; /* NULL for all time */
	uint64_t quantum;		 /* --time-quantum in ns, or 0 */
	uint64_t start, end;		 /* start moves to the end of each part */
};

/* Fails if the quantum would cut the interval into too many parts. */
MUST_USE struct perch_error *time_parts_check(const struct time_parts *parts);
/* Gives the next part's last moment and its length; false if there is none. */
bool time_parts_next(struct time_parts *parts, uint64_t *time, uint64_t *length);
