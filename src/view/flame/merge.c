#include "view/flame/merge.h"

struct amount {
	uint64_t weight, samples;
	uint32_t last_node; /* of a function: so that recursion counts once */
};

static struct perch_error *sum_side(const struct flame_graph *graph, uint32_t event, bool side,
				    flame_totals *totals)
{
	size_t node_count = graph->tree.nodes.count, function_count = graph->functions.count;
	AUTO(memory_release)
	struct amount *by_node = NEED(calloc(node_count + function_count, sizeof(*by_node)));
	struct amount *by_function = by_node + node_count;
	const struct flame_node *nodes = graph->tree.nodes.items;

	vec_for_each(sample, &graph->samples) {
		const struct flame_series *series = &graph->series.items[sample->series];

		if (series->event == event && series->side == side) {
			by_node[sample->node].weight += sample->weight;
			by_node[sample->node].samples++;
		}
	}
	for (uint32_t leaf = 1; leaf < node_count; leaf++) {
		const struct amount *own = &by_node[leaf];

		for (uint32_t node = own->samples ? leaf : 0; node; node = nodes[node].parent) {
			struct amount *sum = &by_function[nodes[node].function];

			if (sum->last_node != leaf)
				*sum = (struct amount){ sum->weight + own->weight,
							sum->samples + own->samples, leaf };
		}
	}
	for (const struct amount *sum = by_function; sum < by_function + function_count; sum++)
		if (sum->samples)
			TRY(vec_push(totals, (struct flame_total){ event, sum - by_function, side,
								   sum->weight, sum->samples }));
	return NULL;
}

struct perch_error *flame_sum_functions(const struct flame_graph *graph, flame_totals *totals)
{
	for (uint32_t event = 0; event < graph->events.count; event++)
		for (int side = 0; side < 2; side++)
			if (graph->events.items[event].sides[side].periods)
				TRY(sum_side(graph, event, side, totals));
	return NULL;
}

struct old_node {
	double share;	 /* summed over the events, so that a node is kept if any one needs it */
	uint32_t anchor; /* in the new tree: itself if it is kept, or else its nearest caller that
			    is */
	uint32_t leaf;	 /* where its own samples go; 0 until one does */
	bool is_kept;
};

struct merger {
	struct flame_graph *graph;
	struct flame_tree tree;
	VEC(struct old_node) old;
	uint32_t merged; /* the function */
};

static void merger_release(struct merger *merger)
{
	flame_tree_release(&merger->tree);
	vec_release(&merger->old);
}

static void weigh_nodes(struct merger *merger)
{
	const struct flame_graph *graph = merger->graph;
	struct old_node *old = merger->old.items;

	vec_for_each(sample, &graph->samples) {
		const struct flame_series *series = &graph->series.items[sample->series];
		double whole = graph->events.items[series->event].sides[series->side].periods;

		old[sample->node].share += whole ? (double)sample->weight / whole : 0;
	}
	for (size_t id = merger->old.count - 1; id; id--)
		old[graph->tree.nodes.items[id].parent].share += old[id].share;
}

static struct perch_error *keep_wide_nodes(struct merger *merger, double share)
{
	const struct flame_graph *graph = merger->graph;
	struct old_node *old = merger->old.items;

	TRY(vec_push(&merger->tree.nodes, graph->tree.nodes.items[0]));
	for (uint32_t id = 1; id < merger->old.count; id++) {
		struct flame_node node = graph->tree.nodes.items[id];

		old[id].anchor = old[node.parent].anchor;
		old[id].is_kept = old[id].share >= share || !node.parent ||
				  graph->functions.items[node.function].kind == FLAME_CUT;
		if (old[id].is_kept)
			TRY(flame_tree_descend(&merger->tree, &old[id].anchor, node.function));
	}
	return NULL;
}

static struct perch_error *find_leaf(struct merger *merger, uint32_t id)
{
	struct flame_node node = merger->graph->tree.nodes.items[id];
	struct old_node *old = &merger->old.items[id];

	old->leaf = old->anchor;
	if (old->is_kept)
		return NULL;
	if (!merger->old.items[node.parent].is_kept &&
	    merger->tree.nodes.items[old->leaf].function != merger->merged)
		TRY(flame_tree_descend(&merger->tree, &old->leaf, merger->merged));
	return flame_tree_descend(&merger->tree, &old->leaf, node.function);
}

struct perch_error *flame_merge(struct flame_graph *graph, double share)
{
	AUTO(merger_release) struct merger merger = { graph };
	struct flame_tree old_tree = graph->tree;

	TRY(flame_function_of(graph, (struct flame_function){ "[merged]", .kind = FLAME_MERGED },
			      &merger.merged));
	TRY(vec_resize(&merger.old, graph->tree.nodes.count));
	weigh_nodes(&merger);
	TRY(keep_wide_nodes(&merger, share));
	vec_for_each(sample, &graph->samples) {
		if (!merger.old.items[sample->node].leaf)
			TRY(find_leaf(&merger, sample->node));
		sample->node = merger.old.items[sample->node].leaf;
	}
	graph->tree = merger.tree;
	merger.tree = old_tree;
	return NULL;
}
