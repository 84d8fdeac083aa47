/* analysis/flame/tree.h: grows a flame graph's tree of functions from its stacks, on every CPU. */
#pragma once

#include "analysis/flame/graph.h"

/*
 * Once every recording is collected: replaces the stacks of @graph with its nodes and runs.
 * @with_switch grows the other tree too, if it would differ.
 */
MUST_USE struct perch_error *flame_grow_tree(struct flame_graph *graph, bool with_switch);
