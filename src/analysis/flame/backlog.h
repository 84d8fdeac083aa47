/*
 * analysis/flame/backlog.h: numbers the stacks of samples on another thread, while more are read.
 *
 * Until flame_backlog_finish(), that thread owns the samples and the chains.
 */
#pragma once

#include "analysis/flame/chains.h"
#include "analysis/flame/graph.h"
#include "base/pool.h"

enum {
	FLAME_FRAMES_IN_A_BATCH = 256 << 10
};

struct flame_batch {
	flame_samples samples; /* with their depth in place of a node */
	VEC(frame_id) frames;
};

/* Zero all but the first. */
struct flame_backlog {
	bool is_summed;	       /* as the graph is */
	flame_samples samples; /* with a link in place of a node */
	struct map sums;       /* the positions of the samples, by series and link */
	struct flame_chains chains;
	struct flame_batch filling, handed_over;
	struct job job;
};

MUST_USE struct perch_error *flame_backlog_hand_over(struct flame_backlog *backlog);

/* Sets *@frames to room for the sample's @depth frames, which the caller fills. */
MUST_USE static inline struct perch_error *flame_backlog_add(struct flame_backlog *backlog,
							     struct flame_sample sample,
							     size_t depth, frame_id **frames)
{
	struct flame_batch *batch = &backlog->filling;

	if (unlikely(batch->frames.count >= FLAME_FRAMES_IN_A_BATCH))
		TRY(flame_backlog_hand_over(backlog));
	TRY(vec_reserve(&batch->frames, batch->frames.count + depth));
	*frames = batch->frames.items + batch->frames.count;
	batch->frames.count += depth;
	sample.node = depth;
	return vec_push(&batch->samples, sample);
}

MUST_USE struct perch_error *flame_backlog_finish(struct flame_backlog *backlog);
void flame_backlog_release(struct flame_backlog *backlog);
