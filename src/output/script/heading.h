/* output/script/heading.h: what opens a line of script: the thread, the CPU and the time. */
#pragma once

#include "base/output.h"
#include "machine/machine.h"
#include "output/script/fields.h"

struct heading_options {
	bool nanoseconds, since_first, since_previous; /* --ns, --reltime, --deltatime */
	bool narrow;				       /* -L */
};

/* What one line's heading tells. */
struct heading {
	field_set fields;
	bool above_stack; /* a stack follows, so the comm is not padded */
	const char *comm; /* must outlive the struct headings */
	int32_t pid, tid, cpu;
	uint64_t time;
	const struct record *record;
};

/* What lasts from line to line. Set the options and any offset; the rest starts zeroed. */
struct headings {
	struct heading_options options;
	uint64_t origin;	    /* the time that relative ones count from */
	uint64_t wall_clock_offset; /* from a sample's time to the time of day */
	/* A cache of each thread's comm, pid and tid as text, indexed by the tid's low bits. */
	struct thread_text {
		struct heading of; /* the key; its cpu, time and record are not compared */
		struct output text;
	} recent[256];
};

/* Needed for the field "tod". */
MUST_USE struct perch_error *heading_wall_clock_offset(const struct features *features,
						       uint64_t *offset);
MUST_USE struct perch_error *heading_print(struct headings *headings, struct output *out,
					   const struct heading *heading);
void headings_release(struct headings *headings);
