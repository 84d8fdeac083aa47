/* data/time_ranges.h: sets of times, the grammar of --time, and cutting a span to fit them. */
#pragma once

#include "base/vec.h"
#include "data/features.h"

struct time_range {
	uint64_t first, last; /* both included */
	uint64_t end; /* where what lasts is cut: last, or one later if a neighbour starts there */
};

/* In order, and apart. */
struct time_ranges {
	VEC(struct time_range) ranges;
};

/* --time: "START,END" in seconds, several of those, or shares of the recording ("10%/2"). */
MUST_USE struct perch_error *time_ranges_parse(struct time_ranges *times, const char *text,
					       const struct features *features);
/* No ranges admit every time. */
bool time_ranges_admit(const struct time_ranges *times, uint64_t time);
void time_ranges_release(struct time_ranges *times);

/* The parts of the span from start to end that lie in the ranges, each within one quantum. */
struct time_parts {
	const struct time_ranges *times; /* NULL for all time */
	uint64_t quantum;		 /* or 0 */
	uint64_t start, end;		 /* start moves to the end of each part */
};

/* Fails if the quantum would make too many. */
MUST_USE struct perch_error *time_parts_check(const struct time_parts *parts);
/* Gives the next part's last moment and its length; false if there is none. */
bool time_parts_next(struct time_parts *parts, uint64_t *time, uint64_t *length);
