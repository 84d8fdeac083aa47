/* analysis/flame/tree.h: from stacks of frames to a flame graph's tree of functions. */
#pragma once

#include "analysis/flame/samples.h"
#include "machine/machine.h"

/*
 * Names the machine's frames, and moves @samples, which are settled, to @graph. @namesakes leads
 * from each comm_number among them to a task.
 */
MUST_USE struct perch_error *flame_grow_tree(struct flame_graph *graph,
					     struct flame_samples *samples,
					     const struct map *namesakes, struct machine *machine,
					     bool with_inlines);
