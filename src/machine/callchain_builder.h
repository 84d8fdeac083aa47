/*
 * machine/callchain_builder.h: the one place where a sample gets its call chain.
 *
 * It starts from what was recorded (machine/callchain.h), and decides all the rest: skid, cut
 * marks, folded functions, the frames of runtimes, the leaf. It also counts what the health of the
 * profile is judged by.
 */
#pragma once

#include "machine/callchain.h"
#include "machine/folds.h"
#include "machine/machine.h"
#include "machine/runtime_frames.h"

/* Set form, max_depth and the unwinder's resolver and arch, and zero the rest. */
struct callchain_builder {
	enum callchain_form form;
	size_t max_depth;
	struct unwinder unwinder;
	struct cuts cuts;
	struct folds folds;
	struct runtime_frames runtime;
	bool has_runnable_frame;
	frame_id runnable_frame;
};

/* One thread's counts. A zeroed one is empty. */
struct callchain_counts {
	uint64_t all, callerless; /* chains; those that lack callers */
	struct hit_counter hits;
	VEC(frame_id) recorded; /* room for a chain as it was before it was corrected */
};

/*
 * Sets the call chain of @sample, which has its record and leaf, and may change that leaf. The
 * frames are kept in @callchain. @late_frames are the user frames of a deferred chain, or NULL.
 * If the machine is frozen and would have to change, nothing is counted.
 */
MUST_USE struct perch_error *callchain_build(struct callchain_builder *builder,
					     struct callchain_counts *counts,
					     struct callchain *callchain,
					     const struct process *process,
					     const struct words *late_frames,
					     struct resolved_sample *sample);

/* Whether all that callchain_build() would do for @record is to count its leaf. */
static inline bool callchain_is_needless(const struct callchain_builder *builder,
					 const struct record *record)
{
	return !builder->form && !builder->folds.are_known && !record->event->is_wait &&
	       record->event->attr.sample_type & PERF_SAMPLE_IP &&
	       !runtime_frames_may_have(&builder->runtime, record);
}

/* Sets callchain->words and ->runtime_stack to what a recording is to store for @record. */
MUST_USE struct perch_error *callchain_build_stored(struct callchain_builder *builder,
						    struct callchain_counts *counts,
						    struct callchain *callchain,
						    const struct process *process,
						    const struct record *record);
void callchain_builder_release(struct callchain_builder *builder);
