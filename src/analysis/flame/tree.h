/* analysis/flame/tree.h: from stacks of frames to a flame graph's tree of functions. */
#pragma once

#include "analysis/flame/backlog.h"
#include "machine/machine.h"

/* Whether such chains count as cut is known only once all are read. */
#define FLAME_LACKS_CALLERS (1U << 31)

/*
 * Names the profile's frames, and moves the samples of @backlog, which is finished, to @graph. The
 * outermost frame of each of its chains is no frame, but the function that is its thread's name,
 * plus FLAME_LACKS_CALLERS if the sample does.
 */
MUST_USE struct perch_error *flame_place(struct flame_graph *graph, struct flame_backlog *backlog,
					 struct machine *machine, bool with_inlines);
