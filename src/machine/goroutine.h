/*
 * machine/goroutine.h: continues a Go stack that has left its copy.
 *
 * The runtime, C code and signal handlers run on stacks of their own, so the goroutine's is not in
 * the copy. But Go keeps frame pointers, and the kernel's chain of them leads back there.
 */
#pragma once

#include "machine/callchain.h"
#include "machine/unwinder.h"

struct goroutine_join {
	struct unwinder *unwinder;
	const struct process *process;
	const struct unwind_state *first, *last; /* in the innermost frame, and where it stopped */
	size_t first_user;			 /* the index of that frame */
	const struct kernel_chain *chain;
};

/* For a @callchain that is cut. Does nothing unless it stopped in a Go program. */
MUST_USE struct perch_error *goroutine_continue(const struct goroutine_join *join,
						struct callchain *callchain);
