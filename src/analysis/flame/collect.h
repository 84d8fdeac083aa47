/* analysis/flame/collect.h: the analysis that puts one recording's samples into a flame graph. */
#pragma once

#include "analysis/flame/graph.h"
#include "base/pool.h"
#include "machine/machine.h"

/* Set graph, machine, with_inlines and is_base, and zero the rest. */
struct flame_collector {
	struct flame_graph *graph;
	struct machine *machine;
	bool with_inlines;
	bool is_base; /* of a comparison */

	bool met_call_chain;
	bool met_other_event; /* than those that make up wall-clock time */
	/* The first clock with a sample: time on the CPU. */
	const struct recorded_event *wall_event;
	size_t sample_count;

	VEC(struct collected_series) series;
	struct map series_numbers; /* by event and task; if summed, the first task of the name */
	struct map task_series;	   /* by event and task: the series, or NOT_DRAWN */
	struct map namesakes;	   /* from a comm_number to the first task that had it */

	struct flame_tally {
		_Alignas(64) uint64_t first_time;
		uint64_t last_time;
		bool met_call_chain;
		VEC(uint8_t) counts; /* of samples, by series. What overflows goes to the series. */
		stack_factors factors;
	} of_worker[POOL_MOST_WORKERS];
	VEC(struct period_sums) periods[SHARDS]; /* by event. Each shard adds in time order. */
	struct flame_part *waiting;		 /* for samples that come without a part */
	unsigned waiting_count;
};

/* Needs CALLCHAIN_FROM_LEAF. Its finish() names the frames. */
struct analysis flame_analysis(struct flame_collector *collector);
void flame_collector_release(struct flame_collector *collector);
