/* profile/user_stack.h: user frames from a sample's registers and its copy of the stack. */
#pragma once

#include "profile/chain.h"
#include "unwind/tables.h"

/* Zero all but the first two fields. */
struct unwinder {
	struct machine *machine;
	enum arch arch;
	struct unwind_tables tables;
	VEC(struct rule) rules; /* by frame */
};

/*
 * Appends the frames to @chain, and sets its cut. A caller's address is the byte before its return
 * address, as in perf, so that it lies in the call.
 */
MUST_USE struct perch_error *unwinder_walk(struct unwinder *unwinder, const struct process *process,
					   const struct sample *sample, struct chain *chain);
/*
 * An arm64 function that has not saved its link register is missing its caller in a chain of frame
 * pointers. Sets *@address to that caller, or to 0.
 */
MUST_USE struct perch_error *unwinder_leaf_caller(struct unwinder *unwinder, frame_id leaf,
						  const struct sample *sample, uint64_t *address);
void unwinder_release(struct unwinder *unwinder);
