/*
 * machine/frameless.h: finds where chains of frame pointers have lost a caller.
 *
 * Where a function has not set the frame pointer, its return address is in no frame record, and the
 * kernel goes on to a caller further up. Call frame information shows such places.
 */
#pragma once

#include "machine/cuts.h"
#include "machine/unwinder.h"

struct frameless_options {
	uint64_t callchain_count;
	uint64_t callerless_count; /* chains with one user frame, if they already count as cut */
	bool with_leaves; /* every frame that is no caller began a chain of frame pointers */
};

/*
 * Once the frames' hits are counted: counts the losses in @cuts, and maps each such frame to the
 * mark for its caller in @marks. A dso is examined only if its hottest frames show a notable
 * loss.
 */
MUST_USE struct perch_error *frameless_find(struct unwinder *unwinder,
					    const struct frameless_options *options,
					    struct cuts *cuts, struct map *marks);
