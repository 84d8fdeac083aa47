#include "analysis/flame/merge.h"

#define NONE SIZE_MAX

struct merge_weight {
	uint64_t weight, samples;
	uint32_t last_node; /* of a function: so that recursion counts once */
};

struct summer {
	const struct flame_graph *graph;
	VEC(struct merge_weight) by_node, by_function; /* all zero between sides */
	VEC(size_t) lasts, earlier;		       /* lists of samples, by event and side */
};

static void summer_release(struct summer *summer)
{
	vec_release(&summer->by_node);
	vec_release(&summer->by_function);
	vec_release(&summer->lasts);
	vec_release(&summer->earlier);
}

/* Moves what @leaf has to the functions above it. One that is new is listed as @total. */
static struct perch_error *credit_callers(struct summer *summer, uint32_t leaf,
					  struct flame_total total, flame_totals *totals)
{
	const struct trie_node *nodes = summer->graph->tree.nodes.items;
	struct merge_weight own = summer->by_node.items[leaf];

	summer->by_node.items[leaf] = (struct merge_weight){};
	for (uint32_t node = own.samples ? leaf : 0; node; node = nodes[node].parent) {
		struct merge_weight *sum = &summer->by_function.items[nodes[node].label];

		total.function = nodes[node].label;
		if (!sum->samples)
			TRY(vec_push(totals, total));
		if (sum->last_node != leaf)
			*sum = (struct merge_weight){ .weight = sum->weight + own.weight,
						      .samples = sum->samples + own.samples,
						      .last_node = leaf };
	}
	return NULL;
}

static struct perch_error *sum_side(struct summer *summer, size_t list, flame_totals *totals)
{
	const struct flame_sample *samples = summer->graph->samples.items;
	size_t first = totals->count;

	for (size_t i = summer->lasts.items[list]; i != NONE; i = summer->earlier.items[i]) {
		struct merge_weight *own = &summer->by_node.items[samples[i].node];

		own->weight += samples[i].weight;
		own->samples += flame_count(summer->graph, &samples[i]);
	}
	for (size_t i = summer->lasts.items[list]; i != NONE; i = summer->earlier.items[i])
		TRY(credit_callers(summer, samples[i].node,
				   (struct flame_total){ .event = list / 2, .side = list % 2 },
				   totals));
	for (size_t i = first; i < totals->count; i++) {
		struct merge_weight *sum = &summer->by_function.items[totals->items[i].function];

		totals->items[i].weight = sum->weight;
		totals->items[i].samples = sum->samples;
		*sum = (struct merge_weight){};
	}
	return NULL;
}

struct perch_error *flame_sum_functions(const struct flame_graph *graph, flame_totals *totals)
{
	AUTO(summer_release) struct summer summer = { .graph = graph };

	TRY(vec_resize(&summer.by_node, graph->tree.nodes.count));
	TRY(vec_resize(&summer.by_function, graph->functions.count));
	while (summer.lasts.count < 2 * graph->events.count)
		TRY(vec_push(&summer.lasts, NONE));
	vec_for_each(sample, &graph->samples) {
		const struct flame_series *series = &graph->series.items[sample->series];
		size_t *last = &summer.lasts.items[2ULL * series->event + series->side];

		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a sample has an event */
		TRY(vec_push(&summer.earlier, *last));
		*last = sample - graph->samples.items;
	}
	for (size_t list = 0; list < summer.lasts.count; list++)
		TRY(sum_side(&summer, list, totals));
	return NULL;
}

struct old_node {
	double share;	 /* summed over the events, so that a node is kept if any one needs it */
	uint32_t anchor; /* in the new tree: itself, or else its nearest caller that is kept */
	uint32_t leaf;	 /* where its own samples go; 0 until one does */
	bool is_kept;
};

struct merger {
	struct flame_graph *graph;
	struct trie tree;
	VEC(struct old_node) old;
	uint32_t merged; /* the function */
};

static void merger_release(struct merger *merger)
{
	trie_release(&merger->tree);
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

	TRY(trie_init(&merger->tree));
	for (uint32_t id = 1; id < merger->old.count; id++) {
		struct trie_node node = graph->tree.nodes.items[id];

		old[id].anchor = old[node.parent].anchor;
		old[id].is_kept = old[id].share >= share || !node.parent ||
				  graph->functions.items[node.label].kind == FLAME_CUT;
		if (old[id].is_kept)
			TRY(trie_descend(&merger->tree, &old[id].anchor, node.label));
	}
	return NULL;
}

static struct perch_error *find_leaf(struct merger *merger, uint32_t id)
{
	struct trie_node node = merger->graph->tree.nodes.items[id];
	struct old_node *old = &merger->old.items[id];

	old->leaf = old->anchor;
	if (old->is_kept)
		return NULL;
	if (!merger->old.items[node.parent].is_kept &&
	    merger->tree.nodes.items[old->leaf].label != merger->merged)
		TRY(trie_descend(&merger->tree, &old->leaf, merger->merged));
	return trie_descend(&merger->tree, &old->leaf, node.label);
}

struct perch_error *flame_merge(struct flame_graph *graph, double share)
{
	AUTO(merger_release) struct merger merger = { .graph = graph };
	struct trie old_tree = graph->tree;

	TRY(flame_function_of(graph,
			      (struct flame_function){ .name = "[merged]", .kind = FLAME_MERGED },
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
