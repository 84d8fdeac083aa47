/* output/export/firefox_tables.h: one thread's samples, stacks and frames, for firefox.c. */
#pragma once

#include "analysis/export/functions.h"
#include "analysis/export/samples.h"
#include "output/json.h"

enum firefox_category {
	FIREFOX_OTHER,
	FIREFOX_USER,
	FIREFOX_KERNEL,
	FIREFOX_JIT,
	FIREFOX_CUT,
	FIREFOX_CATEGORIES
};

/* The node where a stack ends, in the stack table of @track. */
struct firefox_end {
	const struct export_track *track;
	uint32_t node;
};

/* What the profile's threads share. Each has tables of its own. */
struct firefox_profile {
	const struct export_samples *samples;
	struct export_functions functions;
	struct map libraries;	      /* in order; each entry's pointer is a dso */
	VEC(uint32_t) frame_rows;     /* by site: its row in the last thread that had it */
	VEC(struct firefox_end) ends; /* by stack: in the last thread that had it */
	uint64_t interval_ns;
};

/* Adds the tables, from "samples" to "stringArray", to the thread's open object. */
MUST_USE struct perch_error *firefox_put_tables(struct json *json, struct firefox_profile *profile,
						const struct export_track *track);
/* With six decimals, so that no nanosecond is lost. */
void firefox_put_milliseconds(struct json *json, const char *key, uint64_t ns);
