/*
 * machine/frameless.h: finds where frame-pointer callchains have skipped a caller.
 *
 * While a function has not set the frame pointer, its return address is in no frame record, so the
 * kernel goes on to a caller further up. CFI shows which addresses are affected.
 */
#pragma once

#include "machine/cuts.h"
#include "machine/unwinder.h"

struct frameless_options {
	uint64_t callchain_count;
	uint64_t callerless_count; /* those with one user frame, if already counted as cut */
	bool with_leaves;	   /* every leaf frame is from a frame-pointer callchain */
};

/*
 * Call it once the frames' hits are counted. Counts the affected callchains in @cuts, and in @marks
 * maps each affected frame to the "[cut: CAUSE]" frame for its missing caller. A dso is examined
 * only if its hottest frames lose a notable share of callers.
 */
MUST_USE struct perch_error *frameless_find(struct unwinder *unwinder,
					    const struct frameless_options *options,
					    struct cuts *cuts, struct map *marks);
