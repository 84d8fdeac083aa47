/* machine/callchain.h: a sample's call chain as frames, from whatever was recorded of it. */
#pragma once

#include "arch/arch.h"
#include "machine/cuts.h"
#include "machine/resolver.h"

struct unwinder;

/* Reused from sample to sample. A zeroed one is empty. */
struct chain {
	VEC(frame_id) frames; /* innermost first */
	VEC(uint64_t) addresses;
	enum cut_cause cut;
	bool lacks_callers;  /* frame pointers led nowhere from its first user frame */
	VEC(uint64_t) words; /* see chain_store() */
};

/* @late_frames are the user frames of a deferred chain, or NULL. */
MUST_USE struct perch_error *chain_build(struct chain *chain, struct unwinder *unwinder,
					 const struct process *process, const struct item *item,
					 const struct words *late_frames);
/* Puts @frame in place of the @replaced frames from index @at. */
MUST_USE struct perch_error *chain_splice(struct chain *chain, size_t at, size_t replaced,
					  frame_id frame, uint64_t address);
/* Sets chain->words to what an event marked by profile_mark_unwound() stores for the chain. */
MUST_USE struct perch_error *chain_store(struct chain *chain, const struct frames *frames);
void chain_release(struct chain *chain);
