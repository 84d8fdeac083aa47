/* analysis/flame/collect.h: the analysis that puts one recording's samples into a flame graph. */
#pragma once

#include "analysis/flame/samples.h"
#include "machine/machine.h"

/* Set graph, machine, with_inlines and is_base, and zero the rest. */
struct flame_collector {
	struct flame_graph *graph; /* untouched until the analysis finishes */
	struct machine *machine;
	bool with_inlines;
	bool is_base; /* of a comparison */

	bool met_call_chain;
	bool met_other_event; /* than those that make up wall-clock time */
	const struct recorded_event
		*wall_event; /* the first clock with a sample: time on the CPU */
	size_t sample_count;

	uint64_t first_time, last_time;
	struct flame_samples samples;
	VEC(struct collected_series) series;
	VEC(struct period_sums) periods; /* by event */
	VEC(struct flame_task_memo) tasks;
	struct map series_numbers;
	struct map namesakes; /* from a comm_number to the first task that had it */
};

/* Needs CALLCHAIN_FROM_LEAF. Its finish() names the frames, and gives each sample its node. */
struct analysis flame_analysis(struct flame_collector *collector);
void flame_collector_release(struct flame_collector *collector);
