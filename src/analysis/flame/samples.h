/*
 * analysis/flame/samples.h: a flame graph's samples, each with its stack, before frames have names.
 *
 * Stacks are interned on a second thread while more samples are read. That thread owns the results
 * until flame_samples_settle().
 */
#pragma once

#include "analysis/flame/graph.h"
#include "base/queue.h"
#include "machine/sample.h"

/*
 * The outermost "frame" of each stack is the comm_number of the sample's task, plus this if the
 * sample lacks callers. Whether those count as cut is known only once all are read.
 */
#define FLAME_LACKS_CALLERS (1U << 31)

/* The queue's item. */
struct flame_chunk {
	flame_sample_list samples; /* with their depth in place of a node */
	VEC(frame_id) frames;
};

/* It must not move after flame_samples_init(). */
struct flame_samples {
	flame_sample_list all; /* with a stack_id in place of a node */
	struct stacks stacks;

	bool is_summed;	 /* as the graph is */
	struct map sums; /* then the positions of the samples, by series and stack */
	struct flame_chunk filling;
	struct queue queue;
};

void flame_samples_init(struct flame_samples *samples, bool is_summed);
/* Adds @taken, with the call chain of @sample. */
MUST_USE struct perch_error *flame_samples_add(struct flame_samples *samples,
					       struct flame_sample taken,
					       const struct resolved_sample *sample);
MUST_USE struct perch_error *flame_samples_settle(struct flame_samples *samples);
void flame_samples_release(struct flame_samples *samples);
