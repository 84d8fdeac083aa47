/* profile/chain.h: a sample's call chain as frames, from whatever the kernel recorded of it. */
#pragma once

#include "profile/machine.h"

/* Why a chain does not reach its thread's root. */
enum cut_cause {
	CUT_NONE,
	CUT_DEPTH_LIMIT,
	CUT_NEVER_SENT, /* deferred user frames */
	CUT_NOT_UNWOUND,
	CUT_CAUSES
};

/* Reused from sample to sample. A zeroed one is empty. */
struct chain {
	VEC(frame_id) frames; /* innermost first */
	VEC(uint64_t) addresses;
	enum cut_cause cut;
};

/* @late_frames are the user frames of a deferred chain, or NULL. */
MUST_USE struct perch_error *chain_build(struct chain *chain, struct machine *machine,
					 const struct process *process, const struct item *item,
					 const struct words *late_frames);
void chain_release(struct chain *chain);
