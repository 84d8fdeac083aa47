/*
 * output/flame/packing.h: a flame graph's tree and samples as compact text, which profile.js reads.
 *
 * A number is digits of five bits, the lowest first. Each is the character '?' + digit, plus 32 if
 * more follow, so the text has no '<' to end its <script>. For each node in turn come:
 *
 *	its function * 4, plus 2 if it has cells, plus 1 unless its parent is the node before
 *	with that 1: how far back its parent is
 *	with that 2: its cells. A cell is the node's samples of one series in one slice of time:
 *		(slice * the count of series + series) * 4, plus 2 if more cells follow,
 *			plus 1 unless it is one sample of the series' usual weight
 *		with that 1: samples * 2, plus 1 unless they add up to as many usual weights
 *		with that 1: the weight
 */
#pragma once

#include "analysis/flame/graph.h"
#include "base/output.h"

enum {
	FLAME_MOST_PARTS = 4
};

/* The recording's time, cut into equal parts for the page's timeline. In nanoseconds. */
struct flame_slices {
	uint64_t start, width;
	uint32_t count;
};

struct flame_packing {
	struct flame_slices slices;
	size_t cell_count, text_size;
	struct output texts[FLAME_MOST_PARTS]; /* in memory: each worker's part, in order */
};

/* Replaces what @packing held. @most_slices is 1 or more. */
MUST_USE struct perch_error *flame_pack(struct flame_packing *packing,
					const struct flame_graph *graph, uint32_t most_slices);
void flame_packing_release(struct flame_packing *packing);
