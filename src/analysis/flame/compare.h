/* analysis/flame/compare.h: puts the sides of a comparison on an equal footing, before its tree. */
#pragma once

#include "analysis/flame/graph.h"
#include "base/notes.h"

/* Where only one side of an event sampled the kernel, or user space, drops those samples. */
void flame_keep_common_modes(struct flame_graph *graph, const struct notes *notes);

/* Makes one function of all the nameless ones of a binary whose builds differ, and warns of it. */
MUST_USE struct perch_error *flame_join_unmatched(struct flame_graph *graph,
						  const struct notes *notes);

/*
 * Sets compares_shares if the shown event looks like runs of different lengths, in which comparing
 * amounts would give every box the same colour.
 */
MUST_USE struct perch_error *flame_choose_measure(struct flame_graph *graph);
