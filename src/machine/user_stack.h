/* machine/user_stack.h: user frames from a sample's registers and its copy of the stack. */
#pragma once

#include "machine/callchain.h"
#include "machine/unwinder.h"

/*
 * Appends the frames to @chain, and sets its cut. A caller's address is the byte before its return
 * address, as in perf, so that it lies in the call. @interrupted is where the kernel's own chain
 * says that the thread was in user space, or 0.
 */
MUST_USE struct perch_error *unwinder_walk(struct unwinder *unwinder, const struct process *process,
					   const struct record *record, uint64_t interrupted,
					   struct callchain *callchain);
/*
 * An arm64 function that has not saved its link register is missing its caller in a chain of frame
 * pointers. Sets *@address to that caller, or to 0.
 */
MUST_USE struct perch_error *unwinder_leaf_caller(struct unwinder *unwinder, frame_id leaf,
						  const struct sample *sample, uint64_t *address);
