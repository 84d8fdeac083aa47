/*
 * analysis/flame/buckets.h: sorts a flame graph's stacks by path, on every CPU.
 *
 * It is a sample sort. A few stacks, the splitters, divide the order into buckets that are small
 * enough for a CPU's cache. A bucket has what follows the previous splitter, up to its own.
 */
#pragma once

#include "analysis/flame/order.h"
#include "analysis/flame/paths.h"

typedef VEC(const struct flame_path *) flame_path_pointers;

/* A zeroed one is empty. */
struct flame_buckets {
	size_t count, path_count;
	flame_path_pointers splitters; /* by bucket; the last has none */
	struct arena candidates;
	/* A shard's paths lie in the order of their buckets, as do their runs: both are read so. */
	struct flame_dealt_shard {
		_Alignas(64) flame_path_pointers paths;
		flame_numbers starts; /* of each bucket's paths, and then the end */
		struct arena arena;
	} dealt[FLAME_SHARDS];
};

/*
 * Makes a path of each stack of @graph. The first call groups the samples of each into a run, and
 * the call that @is_last frees the stacks.
 */
MUST_USE struct perch_error *flame_deal(struct flame_buckets *buckets, struct flame_graph *graph,
					bool is_last);
/* Fills @paths, which is empty, and adds the number in all earlier buckets to *@first. */
MUST_USE struct perch_error *flame_sort_bucket(const struct flame_buckets *buckets, size_t i,
					       flame_path_list *paths, size_t *first);
/* The path that is sorted just before bucket @i, or else an empty one. */
const struct flame_path *flame_path_before(const struct flame_buckets *buckets, size_t i);
/* Frees the paths, as flame_buckets_release() does, but on every CPU. */
MUST_USE struct perch_error *flame_drop_paths(struct flame_buckets *buckets);
void flame_buckets_release(struct flame_buckets *buckets);
