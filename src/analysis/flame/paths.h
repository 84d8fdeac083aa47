/* analysis/flame/paths.h: from a stack of frames to a path of functions, outermost first. */
#pragma once

#include "analysis/flame/graph.h"
#include "machine/machine.h"

/*
 * The outermost "frame" of each stack is the comm_number of the sample's task, plus this if the
 * sample lacks callers. Whether those count as cut is known only once all are read.
 */
#define FLAME_LACKS_CALLERS (1U << 31)

typedef VEC(uint32_t) flame_numbers;

/*
 * Names the machine's frames, and adds their functions to @graph. @namesakes leads from each
 * comm_number in the stacks to a task.
 */
MUST_USE struct perch_error *flame_name_frames(struct flame_names *names, struct flame_graph *graph,
					       const struct map *namesakes, struct machine *machine,
					       bool with_inlines);

/* Whether hiding the interpreter would change any stack. */
bool flame_has_interpreter(const struct flame_graph *graph);
/* Appends the functions of a stack, of which there is at least one. */
MUST_USE struct perch_error *flame_append_path(flame_numbers *path, const struct flame_graph *graph,
					       size_t shard, stack_id id);
/* The last function of that path. */
uint32_t flame_leaf_of(const struct flame_graph *graph, size_t shard, stack_id id);
