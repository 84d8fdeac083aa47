/* analysis/record_counts.h: report --stats: how many records of each type a recording holds. */
#pragma once

#include "machine/machine.h"

enum {
	UNKNOWN_RECORD_TYPE = 128 /* stands for all that have no name */
};

struct event_counts {
	uint64_t samples, lost_samples;
};

/* Set the machine, which needs neither call chains nor names, and zero the rest. */
struct record_counts {
	const struct machine *machine;
	uint64_t total, of_type[UNKNOWN_RECORD_TYPE + 1];
	VEC(struct event_counts) of_event; /* by index, up to the last that has any */
};

struct analysis record_counts_analysis(struct record_counts *counts);
void record_counts_release(struct record_counts *counts);
