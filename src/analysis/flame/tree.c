/*
 * Sorted by path, the stacks spell the tree in depth-first order: each adds a node for every
 * function that it does not share with the one before.
 */
#include "analysis/flame/tree.h"

#include "analysis/flame/buckets.h"
#include "base/memory.h"
#include "base/pool.h"

/* A node, before it has a place in the graph. */
struct sprout {
	uint32_t function, depth, first_run;
};

/* What a bucket adds to the tree. */
struct tree_bucket {
	VEC(struct sprout) sprouts;
	size_t first_node, first_run, end_run;
	uint64_t share_before, share;
};

struct grower {
	struct flame_buckets sorted;
	struct flame_graph *graph;
	VEC(struct tree_bucket) buckets;
};

static void grower_release(struct grower *grower)
{
	flame_buckets_release(&grower->sorted);
	vec_for_each(bucket, &grower->buckets)
		vec_release(&bucket->sprouts);
	vec_release(&grower->buckets);
}

static struct perch_error *sprout_bucket(void *context, size_t i, size_t worker UNUSED)
{
	struct grower *grower = context;
	struct flame_graph *graph = grower->graph;
	struct tree_bucket *kept = &grower->buckets.items[i];
	const struct flame_path *previous = flame_path_before(&grower->sorted, i);
	AUTO(vec_release) typeof(kept->sprouts) sprouts = {};
	AUTO(vec_release) flame_path_list paths = {};
	uint64_t share = 0;

	TRY(flame_sort_bucket(&grower->sorted, i, &paths, &kept->first_run));
	size_t run = kept->first_run;

	vec_for_each(next, &paths) {
		const struct flame_path *path = next->path;

		for (size_t depth = flame_shared_depth(previous, path); depth < path->depth;
		     depth++)
			TRY(vec_push(&sprouts, (struct sprout){ .function = path->functions[depth],
								.depth = depth + 1,
								.first_run = run }));
		graph->tree.runs[run++] = (struct flame_run){ path->run, share };
		share += path->share;
		previous = path;
	}
	kept->end_run = run;
	kept->share = share;
	kept->sprouts = sprouts;
	sprouts.items = NULL;
	return NULL;
}

/*
 * Sets the parents and ends that can be told from this range. It skips the subtrees whose end is
 * known, so once each bucket is linked, little is left for a pass over the whole.
 */
static void link_nodes(struct flame_node *nodes, uint32_t first, uint32_t end)
{
	for (uint32_t id = first, open = 0; id < end; id = nodes[id].end ?: id + 1) {
		for (; open && nodes[open].depth >= nodes[id].depth; open = nodes[open].parent)
			nodes[open].end = id;
		nodes[id].parent = open;
		if (!nodes[id].end)
			open = id;
	}
}

static struct perch_error *plant_bucket(void *context, size_t i, size_t worker UNUSED)
{
	struct grower *grower = context;
	struct flame_graph *graph = grower->graph;
	struct tree_bucket *bucket = &grower->buckets.items[i];
	struct flame_node *node = graph->tree.nodes + bucket->first_node;

	vec_for_each(sprout, &bucket->sprouts)
		*node++ = (struct flame_node){ .function = sprout->function,
					       .depth = sprout->depth,
					       .first_run = sprout->first_run };
	vec_release(&bucket->sprouts);
	link_nodes(graph->tree.nodes, bucket->first_node, node - graph->tree.nodes);
	for (size_t run = bucket->first_run; run < bucket->end_run; run++)
		graph->tree.runs[run].share_before += bucket->share_before;
	return NULL;
}

static struct perch_error *plant(struct grower *grower)
{
	struct flame_graph *graph = grower->graph;
	uint64_t *share = &graph->tree.runs[graph->tree.run_count].share_before;
	size_t count = 1;

	vec_for_each(bucket, &grower->buckets) {
		bucket->first_node = count;
		bucket->share_before = *share;
		count += bucket->sprouts.count;
		*share += bucket->share;
	}
	if (count >= UINT32_MAX)
		return error_no_memory();
	graph->tree.node_count = count;
	graph->tree.nodes = NEED(reallocarray(NULL, count + 1, sizeof(*graph->tree.nodes)));
	memory_use_huge_pages(graph->tree.nodes, count * sizeof(*graph->tree.nodes));
	graph->tree.nodes[0] = (struct flame_node){ .end = count };
	graph->tree.nodes[count] = (struct flame_node){ .first_run = graph->tree.run_count };
	TRY(pool_for_each(grower->buckets.count, plant_bucket, grower));
	link_nodes(graph->tree.nodes, 1, count + 1);
	return NULL;
}

static struct perch_error *grow(struct flame_graph *graph, bool is_last)
{
	AUTO(grower_release) struct grower grower = { .graph = graph };

	TRY(flame_deal(&grower.sorted, graph, is_last));
	graph->tree.run_count = grower.sorted.path_count;
	graph->tree.runs = NEED(calloc(graph->tree.run_count + 1, sizeof(*graph->tree.runs)));
	TRY(vec_resize(&grower.buckets, grower.sorted.count));
	TRY(pool_for_each(grower.buckets.count, sprout_bucket, &grower));
	TRY(flame_drop_paths(&grower.sorted));
	return plant(&grower);
}

/* The page cannot hide frames by itself: once callers are merged, it no longer has the stacks. */
struct perch_error *flame_grow_tree(struct flame_graph *graph, bool with_switch)
{
	graph->has_two_trees = with_switch && flame_has_interpreter(graph);
	if (graph->has_two_trees) {
		flame_swap_trees(graph);
		TRY(grow(graph, false));
		flame_swap_trees(graph);
	}
	return grow(graph, true);
}
