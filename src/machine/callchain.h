/* machine/callchain.h: a sample's call chain as frames, from whatever was recorded of it. */
#pragma once

#include "machine/cuts.h"
#include "machine/recent.h"

struct unwinder;

/* The user addresses that the kernel found by frame pointers, from the ip on. */
struct kernel_chain {
	struct words words;
	bool is_at_limit;
};

/* Reused from sample to sample, by one thread. Set @recent, and zero the rest. */
struct callchain {
	struct recent_callers *recent;
	struct recent_frame leaf; /* at the sample's ip, to spare a lookup; or zero */
	VEC(frame_id) frames;	  /* innermost first */
	VEC(uint64_t) addresses;
	enum cut_cause cut;
	bool lacks_callers;	/* frame pointers led nowhere from its first user frame */
	size_t first_user;	/* the index of that frame */
	size_t link_index;	/* of the caller that the link register gave; or 0 */
	uint32_t runtime_stack; /* for a recording to store, from callchain_build_stored() */
	VEC(uint64_t) words;	/* see callchain_store() */
};

/* @late_frames are the user frames of a deferred chain, or NULL. */
MUST_USE struct perch_error *callchain_resolve(struct callchain *callchain,
					       struct unwinder *unwinder,
					       const struct process *process,
					       const struct record *record,
					       const struct words *late_frames);
/* Puts @frame in place of the @replaced frames from index @at. */
MUST_USE struct perch_error *callchain_splice(struct callchain *callchain, size_t at,
					      size_t replaced, frame_id frame, uint64_t address);
/* Sets callchain->words to what an event marked by callchain_mark_unwound() stores for it. */
MUST_USE struct perch_error *callchain_store(struct callchain *callchain,
					     const struct frames *frames);
void callchain_release(struct callchain *callchain);

/* Whether samples of @attr have what unwinding needs: registers, and a copy of the stack. */
bool callchain_can_unwind(const struct attr *attr);
/* Makes @attr describe samples that have stored chains in place of that copy. */
void callchain_mark_unwound(struct attr *attr, bool keeps_registers);
