/* output/script/heading.h: what opens a line of script: the thread, the CPU and the time. */
#pragma once

#include "base/output.h"
#include "machine/machine.h"
#include "output/script/fields.h"

struct heading_options {
	bool nanoseconds, since_first, since_previous;
	bool narrow; /* -L */
};

/* What one line's heading tells. */
struct heading {
	field_set fields;
	bool above_stack; /* so its name need not be lined up */
	const char *comm; /* lasts as long as the headings */
	int32_t pid, tid, cpu;
	uint64_t time;
	const struct record *record;
};

/* Zero all but the options. */
struct headings {
	struct heading_options options;
	uint64_t origin;	    /* of relative times */
	uint64_t wall_clock_offset; /* from a sample's time to the time of day */
	struct thread_text {
		struct heading of; /* but for its cpu, time and record */
		struct output text;
	} recent[256];
};

/* Needed for the field "tod". */
MUST_USE struct perch_error *headings_use_wall_clock(struct headings *headings,
						     const struct features *features);
MUST_USE struct perch_error *heading_print(struct headings *headings, struct output *out,
					   const struct heading *heading);
void headings_release(struct headings *headings);
