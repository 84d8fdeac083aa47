/*
 * output/flame/packing.h: a flame graph's tree and samples as compact text, which profile.js reads.
 *
 * A number is digits of five bits, the lowest first. Each is the character '?' + digit, plus 32 if
 * more follow, so the text has no '<' to end its <script>. For each node, depth first, come:
 *
 *	its function * 4, plus 2 if it has cells, plus 1 unless its parent is the node before
 *	with that 1: its depth
 *	with that 2: its cells. A cell is the node's samples of one series in one slice of time:
 *		(slice * the count of series + series) * 4, plus 2 if more cells follow,
 *			plus 1 unless it is one sample of the series' usual weight
 *		with that 1: samples * 2, plus 1 unless they add up to as many usual weights
 *		with that 1: the weight
 */
#pragma once

#include <stdatomic.h>

#include "analysis/flame/merge.h"
#include "base/output.h"

/* The recording's time, cut into equal parts for the page's timeline. In nanoseconds. */
struct flame_slices {
	uint64_t start, width;
	uint32_t count;
};

struct flame_packing {
	struct flame_slices slices;
	atomic_size_t node_count, cell_count, text_size;
	VEC(struct output) texts; /* in memory: those of the graph's parts, in order */
};

struct flame_packing_options {
	struct flame_merging merging;
	uint32_t most_slices; /* 1 or more */
	uint64_t size_limit;  /* once the text_size is over it, the rest may be left out */
};

/* Replaces what @packing held. */
MUST_USE struct perch_error *flame_pack(struct flame_packing *packing,
					const struct flame_graph *graph,
					const struct flame_packing_options *options);
void flame_packing_release(struct flame_packing *packing);
