/* output/export/firefox_tables.h: one thread's samples, stacks and frames, for the Firefox
 * Profiler.
 */
#pragma once

#include "analysis/export/functions.h"
#include "analysis/export/samples.h"

enum firefox_category {
	FIREFOX_OTHER,
	FIREFOX_USER,
	FIREFOX_KERNEL,
	FIREFOX_JIT,
	FIREFOX_CUT,
	FIREFOX_CATEGORIES
};

struct firefox_end {
	const struct export_track *track;
	uint32_t node;
};

/* What all threads share. */
struct firefox_profile {
	const struct export_samples *samples;
	struct export_functions functions;
	struct map libraries;	      /* in order; each entry's pointer is a dso */
	VEC(uint32_t) frame_rows;     /* by site: its row in the last thread that had it */
	VEC(struct firefox_end) ends; /* by stack: likewise */
	uint64_t interval_ns;
};

/* Prints those members of a thread's object, each followed by a comma. */
MUST_USE struct perch_error *firefox_print_tables(struct output *out,
						  struct firefox_profile *profile,
						  const struct export_track *track);
void firefox_print_milliseconds(struct output *out, uint64_t ns);
