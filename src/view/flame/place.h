/* view/flame/place.h: from stacks of frames to nodes of a flame graph's tree. */
#pragma once

#include "profile/sites.h"
#include "view/flame/graph.h"

/* The graph's samples from @first on hold a stack_id in place of their node: this replaces it. */
MUST_USE struct perch_error *flame_place_samples(struct flame_graph *graph, size_t first,
						 const struct sites *sites);
