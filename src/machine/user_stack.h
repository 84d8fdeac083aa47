/* machine/user_stack.h: unwinds a sample's registers and stack copy (--call-graph dwarf). */
#pragma once

#include "machine/callchain.h"
#include "machine/unwinder.h"

/*
 * Appends the user frames to @callchain, and sets its @cut if they stop short of the root. A
 * caller's address is the byte before its return address, as in perf, so that it lies in the call.
 * @chain may be empty.
 */
MUST_USE struct perch_error *unwinder_walk(struct unwinder *unwinder, const struct process *process,
					   const struct record *record,
					   const struct kernel_chain *chain,
					   struct callchain *callchain);
/*
 * A frame-pointer callchain lacks the caller of a function that has not saved its link register.
 * Sets *@address to that caller, or to 0.
 */
MUST_USE struct perch_error *unwinder_leaf_caller(struct unwinder *unwinder, frame_id leaf,
						  const struct sample *sample, uint64_t *address);
