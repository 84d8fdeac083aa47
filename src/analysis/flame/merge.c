#include "analysis/flame/merge.h"

#include "base/trie.h"

struct remnant {
	uint32_t last_child, previous_sibling, last_link; /* 0 for none */
};

/* In a remnant's list of the nodes whose samples it has. */
struct source_link {
	uint32_t source, previous;
};

struct walker {
	const struct flame_graph *graph;
	const struct flame_merging *merging;
	flame_visit *visit;
	void *context;

	/* What is left of narrow callees. Each child of its root stands for a wide node. */
	struct trie remains;
	VEC(struct remnant) remnants;  /* by node of that trie */
	VEC(struct source_link) links; /* numbered from 1 */
	VEC(uint32_t) anchors;	       /* by depth: the remnant of the nearest caller that stays */
	VEC(uint32_t) sources;
};

static void walker_release(struct walker *walker)
{
	trie_release(&walker->remains);
	vec_release(&walker->remnants);
	vec_release(&walker->links);
	vec_release(&walker->anchors);
	vec_release(&walker->sources);
}

struct perch_error *flame_merging_init(struct flame_merging *merging, struct flame_graph *graph,
				       double share)
{
	merging->least_share = (uint64_t)(share * flame_whole_share(graph));
	return flame_function_of(
		graph, (struct flame_function){ .name = "[merged]", .kind = FLAME_MERGED },
		&merging->function);
}

static inline bool is_narrow(const struct walker *walker, uint32_t id)
{
	const struct flame_graph *graph = walker->graph;

	return graph->tree.nodes[id].depth > 1 &&
	       flame_share_before(graph, graph->tree.nodes[id].end) -
			       flame_share_before(graph, id) <
		       walker->merging->least_share;
}

static inline bool is_cut(const struct flame_graph *graph, uint32_t id)
{
	return graph->functions.items[graph->tree.nodes[id].function].kind == FLAME_CUT;
}

static inline struct perch_error *descend(struct walker *walker, uint32_t *remnant, uint32_t label)
{
	uint32_t parent = *remnant;

	TRY(trie_descend(&walker->remains, remnant, label));
	if (*remnant < walker->remnants.count)
		return NULL;
	struct remnant made = { .previous_sibling = walker->remnants.items[parent].last_child };

	walker->remnants.items[parent].last_child = *remnant;
	return vec_push(&walker->remnants, made);
}

/* Merges the subtree of @first, a narrow callee of the wide node that @anchor stands for. */
static struct perch_error *merge_callee(struct walker *walker, uint32_t anchor, uint32_t first)
{
	const struct flame_graph *graph = walker->graph;
	const struct flame_node *nodes = graph->tree.nodes;

	TRY(vec_cover(&walker->anchors, 0));
	walker->anchors.items[0] = anchor;
	for (uint32_t id = first; id < nodes[first].end; id++) {
		uint32_t depth = nodes[id].depth - nodes[first].depth;
		uint32_t remnant = walker->anchors.items[depth];
		bool stays = is_cut(graph, id);

		if (stays)
			TRY(descend(walker, &remnant, nodes[id].function));
		TRY(vec_cover(&walker->anchors, depth + 1));
		walker->anchors.items[depth + 1] = remnant;
		if (nodes[id].first_run == nodes[id + 1].first_run)
			continue;
		if (!stays && id != first && !is_cut(graph, nodes[id].parent))
			TRY(descend(walker, &remnant, walker->merging->function));
		if (!stays)
			TRY(descend(walker, &remnant, nodes[id].function));
		uint32_t *last = &walker->remnants.items[remnant].last_link;

		PREFETCH(graph->tree.runs[nodes[id].first_run].samples);
		TRY(vec_push(&walker->links, (struct source_link){ id, *last }));
		*last = walker->links.count;
	}
	return NULL;
}

static struct perch_error *visit_remnant(struct walker *walker, uint32_t remnant, uint32_t depth)
{
	walker->sources.count = 0;
	for (uint32_t link = walker->remnants.items[remnant].last_link; link;
	     link = walker->links.items[link - 1].previous)
		TRY(vec_push(&walker->sources, walker->links.items[link - 1].source));
	return walker->visit(
		walker->context,
		&(struct flame_shown_node){ .function = walker->remains.nodes.items[remnant].label,
					    .depth = depth,
					    .sources = walker->sources.items,
					    .source_count = walker->sources.count });
}

/* All that are under @anchor, which is at @depth. */
static struct perch_error *visit_remnants(struct walker *walker, uint32_t anchor, uint32_t depth)
{
	const struct remnant *remnants = walker->remnants.items;

	for (uint32_t at = anchor;;) {
		uint32_t next = remnants[at].last_child;

		for (; !next && at != anchor; at = walker->remains.nodes.items[at].parent, depth--)
			next = remnants[at].previous_sibling;
		if (!next)
			return NULL;
		at = next;
		TRY(visit_remnant(walker, at, ++depth));
	}
}

static struct perch_error *merge_callees(struct walker *walker, uint32_t id)
{
	const struct flame_node *nodes = walker->graph->tree.nodes;
	uint32_t anchor = 0, callee = id + 1;

	while (callee < nodes[id].end && !is_narrow(walker, callee))
		callee = nodes[callee].end;
	if (callee == nodes[id].end)
		return NULL;
	TRY(descend(walker, &anchor, id));
	for (; callee < nodes[id].end; callee = nodes[callee].end)
		if (is_narrow(walker, callee))
			TRY(merge_callee(walker, anchor, callee));
	return visit_remnants(walker, anchor, nodes[id].depth);
}

struct perch_error *flame_walk(const struct flame_graph *graph, const struct flame_merging *merging,
			       struct flame_range part, flame_visit *visit, void *context)
{
	AUTO(walker_release)
	struct walker walker = {
		.graph = graph, .merging = merging, .visit = visit, .context = context
	};

	TRY(trie_init(&walker.remains));
	TRY(vec_resize(&walker.remnants, 1));
	for (uint32_t id = part.first; id < part.end;) {
		const struct flame_node *node = &graph->tree.nodes[id];

		if (merging->least_share && is_narrow(&walker, id)) {
			id = node->end;
			continue;
		}
		TRY(visit(context, &(struct flame_shown_node){ .function = node->function,
							       .depth = node->depth,
							       .sources = &id,
							       .source_count = 1 }));
		if (merging->least_share)
			TRY(merge_callees(&walker, id));
		id++;
	}
	return NULL;
}
