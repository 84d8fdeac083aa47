#include "view/flame/boxes.h"

struct tally {
	struct flame_box box;
	uint32_t parent;
	uint64_t rank;	     /* when inverted, its weight */
	uint64_t next_start; /* for its next child */
};

typedef VEC(struct tally) tallies;

static void add_box(struct flame_box *sum, const struct flame_box *box)
{
	for (size_t side = 0; side < 2; side++) {
		sum->weights[side] += box->weights[side];
		sum->samples[side] += box->samples[side];
	}
}

static struct perch_error *tally_samples(const struct flame_graph *graph, tallies *own)
{
	size_t count = graph->tree.nodes.count;

	*own = (tallies){ NEED(calloc(count, sizeof(*own->items))), count, count };
	vec_for_each(sample, &graph->samples) {
		const struct flame_series *series = &graph->series.items[sample->series];
		struct flame_box *box = &own->items[sample->node].box;

		if (series->event == graph->shown_event) {
			box->weights[series->side] += sample->weight;
			box->samples[series->side]++;
		}
	}
	return NULL;
}

/* Makes @inverted, and moves the tallies to its nodes. */
static struct perch_error *invert(const struct flame_tree *tree, struct flame_tree *inverted,
				  tallies *own)
{
	AUTO(vec_release) tallies upright = *own;

	*own = (tallies){};
	TRY(vec_push(&inverted->nodes, tree->nodes.items[0]));
	TRY(vec_resize(own, 1));
	for (uint32_t leaf = 0; leaf < upright.count; leaf++) {
		const struct flame_box *box = &upright.items[leaf].box;
		uint32_t end = 0;

		if (!flame_box_weight(box))
			continue;
		for (uint32_t node = leaf; node; node = tree->nodes.items[node].parent)
			TRY(flame_tree_descend(inverted, &end, tree->nodes.items[node].function));
		TRY(vec_resize(own, inverted->nodes.count));
		add_box(&own->items[end].box, box);
	}
	return NULL;
}

/* Parents before their children, which go by rank and then by name. */
static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;

	return COMPARE(a->parent, b->parent) ?: COMPARE(b->rank, a->rank)
		       ?: strcmp(a->box.function->name, b->box.function->name) ?: COMPARE(a, b);
}

static struct perch_error *arrange(struct flame_boxes *boxes, tallies *all, double least_share)
{
	AUTO(vec_release) VEC(void *) wide = {};
	double least = least_share * (double)flame_box_weight(&all->items[0].box);

	for (size_t id = 1; id < all->count; id++) {
		uint64_t weight = flame_box_weight(&all->items[id].box);

		if (weight && (double)weight >= least)
			TRY(vec_push(&wide, &all->items[id]));
		else if (weight)
			boxes->omits_some = true;
	}
	vec_sort(&wide, compare_tallies);
	boxes->rows = 1;
	TRY(vec_push(&boxes->all, all->items[0].box));
	vec_for_each(next, &wide) {
		struct tally *tally = *next, *parent = &all->items[tally->parent];

		tally->box.depth = parent->box.depth + 1;
		tally->box.start = tally->next_start = parent->next_start;
		parent->next_start += flame_box_weight(&tally->box);
		boxes->rows = MAX(boxes->rows, tally->box.depth + 1);
		TRY(vec_push(&boxes->all, tally->box));
	}
	return NULL;
}

struct perch_error *flame_lay_out(struct flame_boxes *boxes, const struct flame_graph *graph,
				  double least_share)
{
	AUTO(flame_tree_release) struct flame_tree inverted = {};
	AUTO(vec_release) tallies all = {};
	const struct flame_tree *tree = graph->is_inverted ? &inverted : &graph->tree;

	TRY(tally_samples(graph, &all));
	if (graph->is_inverted)
		TRY(invert(&graph->tree, &inverted, &all));
	for (size_t id = all.count; id--;) {
		struct tally *tally = &all.items[id];

		tally->parent = tree->nodes.items[id].parent;
		tally->box.function = &graph->functions.items[tree->nodes.items[id].function];
		tally->rank = graph->is_inverted ? flame_box_weight(&tally->box) : 0;
		if (id)
			add_box(&all.items[tally->parent].box, &tally->box);
	}
	return arrange(boxes, &all, least_share);
}
