#include "output/flame/boxes.h"

#include "base/trie.h"

struct box_sum {
	struct flame_box box;
	uint32_t parent;
	uint64_t rank;	     /* when inverted, its weight */
	uint64_t next_start; /* for its next child */
};

typedef VEC(struct box_sum) sums;

static void add_box(struct flame_box *sum, const struct flame_box *box)
{
	for (size_t side = 0; side < 2; side++) {
		sum->weights[side] += box->weights[side];
		sum->samples[side] += box->samples[side];
	}
}

static struct perch_error *sum_samples(const struct flame_graph *graph, sums *own)
{
	size_t count = graph->tree.node_count;

	*own = (sums){ .items = NEED(calloc(count, sizeof(*own->items))),
		       .count = count,
		       .capacity = count };
	for (uint32_t id = 0; id < count; id++) {
		struct flame_box *box = &own->items[id].box;

		flame_for_each_sample(sample, graph, id) {
			const struct flame_series *series = &graph->series.items[sample.series];

			if (series->event == graph->shown_event) {
				box->weights[series->side] += sample.weight;
				box->samples[series->side] += flame_count(graph, &sample);
			}
		}
	}
	return NULL;
}

/* The samples of one upright node, on their way to the root. */
struct climber {
	uint32_t origin, next, inverted;
};

/*
 * Makes @inverted a row at a time, and replaces @own with its nodes' totals. It stops at boxes that
 * are too narrow or too many to draw: the whole tree would have a node for nearly every frame of
 * every stack.
 */
static struct perch_error *invert(const struct flame_node *nodes, struct trie *inverted, sums *own,
				  double least_share)
{
	AUTO(vec_release) sums upright = *own;
	AUTO(vec_release) VEC(struct climber) climbers = {};

	*own = (sums){};
	TRY(trie_init(inverted));
	TRY(vec_resize(own, 1));
	for (uint32_t id = 1; id < upright.count; id++) {
		add_box(&own->items[0].box, &upright.items[id].box);
		if (flame_box_weight(&upright.items[id].box))
			TRY(vec_push(&climbers, (struct climber){ .origin = id, .next = id }));
	}
	double least = least_share * (double)flame_box_weight(&own->items[0].box);

	for (size_t wide = 0; climbers.count && wide < FLAME_MOST_BOXES;) {
		size_t kept = 0, id = own->count;

		vec_for_each(climber, &climbers) {
			const struct flame_node *node = &nodes[climber->next];

			TRY(trie_descend(inverted, &climber->inverted, node->function));
			TRY(vec_resize(own, inverted->nodes.count));
			add_box(&own->items[climber->inverted].box,
				&upright.items[climber->origin].box);
			climber->next = node->parent;
		}
		vec_for_each(climber, &climbers)
			if (climber->next &&
			    (double)flame_box_weight(&own->items[climber->inverted].box) >= least)
				climbers.items[kept++] = *climber;
		climbers.count = kept;
		for (; id < own->count; id++)
			wide += (double)flame_box_weight(&own->items[id].box) >= least;
	}
	return NULL;
}

/* Parents before their children, which go by rank and then by name. */
static int compare_sums(const void *left, const void *right)
{
	const struct box_sum *a = *(struct box_sum *const *)left,
			     *b = *(struct box_sum *const *)right;

	return COMPARE(a->parent, b->parent) ?: COMPARE(b->rank, a->rank)
		       ?: strcmp(a->box.function->name, b->box.function->name) ?: COMPARE(a->box.function, b->box.function);
}

/* Makes no rows if there are too many boxes. */
static struct perch_error *arrange(struct flame_boxes *boxes, sums *all, double least_share)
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
	if (wide.count >= FLAME_MOST_BOXES)
		return NULL;
	vec_sort(&wide, compare_sums);
	boxes->rows = 1;
	TRY(vec_push(&boxes->all, all->items[0].box));
	vec_for_each(next, &wide) {
		struct box_sum *sum = *next, *parent = &all->items[sum->parent];

		sum->box.depth = parent->box.depth + 1;
		sum->box.start = sum->next_start = parent->next_start;
		parent->next_start += flame_box_weight(&sum->box);
		boxes->rows = MAX(boxes->rows, sum->box.depth + 1);
		TRY(vec_push(&boxes->all, sum->box));
	}
	return NULL;
}

static struct perch_error *try_layout(struct flame_boxes *boxes, const struct flame_graph *graph,
				      double least_share)
{
	AUTO(trie_release) struct trie inverted = {};
	AUTO(vec_release) sums all = {};

	TRY(sum_samples(graph, &all));
	if (graph->is_inverted)
		TRY(invert(graph->tree.nodes, &inverted, &all, least_share));
	for (size_t id = all.count; id--;) {
		struct box_sum *sum = &all.items[id];
		uint32_t function = graph->is_inverted ? inverted.nodes.items[id].label
						       : graph->tree.nodes[id].function;

		sum->parent = graph->is_inverted ? inverted.nodes.items[id].parent
						 : graph->tree.nodes[id].parent;
		sum->box.function = &graph->functions.items[function];
		sum->rank = graph->is_inverted ? flame_box_weight(&sum->box) : 0;
		if (id && !graph->is_inverted)
			add_box(&all.items[sum->parent].box, &sum->box);
	}
	return arrange(boxes, &all, least_share);
}

struct perch_error *flame_lay_out(struct flame_boxes *boxes, const struct flame_graph *graph,
				  double least_share)
{
	for (boxes->coarseness = 1;; boxes->coarseness *= 2) {
		TRY(try_layout(boxes, graph, least_share * boxes->coarseness));
		if (boxes->rows)
			return NULL;
	}
}
