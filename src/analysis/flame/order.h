/* analysis/flame/order.h: the order of paths in which they spell their tree, depth first. */
#pragma once

#include <string.h>

#include "base/vec.h"

/* A stack, as functions. */
struct flame_path {
	const uint8_t *run;
	uint64_t share;
	uint32_t stack; /* tells it from all others */
	uint32_t depth;
	uint32_t functions[]; /* outermost first. None is 0. */
};

/* Any order of functions will do, so it is that of their bytes. */
static inline int flame_compare_path(const struct flame_path *a, const uint32_t *functions,
				     uint32_t depth)
{
	return memcmp(a->functions, functions, MIN(a->depth, depth) * sizeof(*functions))
		       ?: COMPARE(a->depth, depth);
}

static inline size_t flame_shared_depth(const struct flame_path *a, const struct flame_path *b)
{
	size_t depth = 0;

	while (depth < MIN(a->depth, b->depth) && a->functions[depth] == b->functions[depth])
		depth++;
	return depth;
}

struct flame_sorted_path {
	const struct flame_path *path;
	uint64_t key; /* for the sort's own use */
};

typedef VEC(struct flame_sorted_path) flame_path_list;

/* By flame_compare_path(), and not stably. It is for some thousands that share @depth functions. */
void flame_sort_paths(flame_path_list *paths, size_t depth);
