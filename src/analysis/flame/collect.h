/* analysis/flame/collect.h: puts one profile's samples into a flame graph. */
#pragma once

#include "analysis/flame/backlog.h"
#include "machine/filter.h"

/* Zero all but the first five, and the backlog's is_summed. */
struct flame_collector {
	struct flame_graph *graph;
	struct machine *machine;
	const struct filter *filter; /* or NULL */
	bool with_inlines;
	bool is_base; /* of a comparison */
	bool met_call_chain;
	bool met_other_event;	/* than those that make up wall-clock time */
	bool has_off_cpu_event; /* with samples or not; known once it is finished */
	const struct recorded_event *wall_event; /* the one that stands for time on the CPU */
	size_t sample_count;
	struct flame_backlog backlog;
	VEC(struct flame_task_memo) tasks;
	struct map series, events;
	struct map threads; /* of a summed graph, by name */
};

/* A machine_sink's sample(), with the collector as its context. */
MUST_USE struct perch_error *flame_collect(void *collector, const struct resolved_sample *sample);
/* After the last sample: names the frames, and gives each sample its node. */
MUST_USE struct perch_error *flame_collector_finish(struct flame_collector *collector,
						    const struct recording *recording);
void flame_collector_release(struct flame_collector *collector);
