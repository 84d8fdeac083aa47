/* profile/filter.h: choosing samples by name and time. A zeroed list admits everything. */
#pragma once

#include "base/hash.h"

struct name_list {
	struct string_pool names;
};

/* Adds names separated by commas; "file://PATH" adds the file's lines. */
MUST_USE struct perch_error *name_list_parse(struct name_list *list, const char *text);
bool name_list_admits(const struct name_list *list, const char *name);
void name_list_release(struct name_list *list);

struct time_range {
	uint64_t first, last; /* both included */
};

struct time_ranges {
	VEC(struct time_range) ranges;
};

struct features;

/* --time: "START,END" in seconds, several of those, or shares of the recording ("10%/2"). */
MUST_USE struct perch_error *time_ranges_parse(struct time_ranges *times, const char *text,
					       const struct features *features);
bool time_ranges_admit(const struct time_ranges *times, uint64_t time);
void time_ranges_release(struct time_ranges *times);
