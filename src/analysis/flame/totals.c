/*
 * Each side of each event walks from one of its sampled nodes to the next, depth first. A function
 * has the samples that the walk passes between entering its outermost call and leaving it.
 */
#include "analysis/flame/totals.h"

#include "analysis/flame/cells.h"
#include "base/lock.h"
#include "base/pool.h"

/* Each adds its sums under a lock. */
enum {
	MOST_PARTS = 64
};

struct sum {
	uint64_t weight, samples;
	union {
		uint32_t open_calls; /* of a function */
		uint32_t node;	     /* where a walk is */
	};
};

struct sum_table {
	struct map positions;
	VEC(struct sum) all;
};

struct summer {
	const struct flame_graph *graph;
	size_t part_count;
	pthread_mutex_t lock;	    /* of the functions */
	struct sum_table functions; /* by side << 32 | function, where a side is event * 2 + side */
};

static void sum_table_release(struct sum_table *sums)
{
	map_release(&sums->positions);
	vec_release(&sums->all);
}

static void summer_release(struct summer *summer)
{
	sum_table_release(&summer->functions);
}

static ALWAYS_INLINE struct perch_error *find_sum(struct sum_table *sums, uint64_t key,
						  struct sum **sum)
{
	const struct map_entry *entry = map_find(&sums->positions, key);

	if (unlikely(!entry)) {
		entry = NEED(map_entry(&sums->positions, key));
		TRY(vec_resize(&sums->all, sums->positions.entries.count));
	}
	*sum = &sums->all.items[entry - sums->positions.entries.items];
	return NULL;
}

/* Moves @walk on to a later node, or else to the root. */
static struct perch_error *move(const struct flame_node *nodes, uint64_t side, struct sum *walk,
				uint32_t to, struct sum_table *functions)
{
	uint32_t common = walk->node;
	struct sum *sum;

	for (; common && (!to || nodes[common].end <= to); common = nodes[common].parent) {
		TRY(find_sum(functions, side << 32 | nodes[common].function, &sum));
		if (!--sum->open_calls) {
			sum->weight += walk->weight;
			sum->samples += walk->samples;
		}
	}
	for (uint32_t id = to; id != common; id = nodes[id].parent) {
		TRY(find_sum(functions, side << 32 | nodes[id].function, &sum));
		if (!sum->open_calls++) {
			sum->weight -= walk->weight;
			sum->samples -= walk->samples;
		}
	}
	walk->node = to;
	return NULL;
}

static struct perch_error *sum_by_side(const struct flame_graph *graph, uint32_t id,
				       struct flame_cells *sides)
{
	sides->all.count = 0;
	flame_for_each_sample(sample, graph, id) {
		const struct flame_series *series = &graph->series.items[sample.series];

		TRY(flame_cells_add(sides,
				    (struct flame_cell){ .key = series->event * 2 + series->side,
							 .samples = flame_count(graph, &sample),
							 .weight = sample.weight }));
	}
	return flame_cells_sum(sides);
}

static struct perch_error *hand_in(struct summer *summer, const struct sum_table *functions)
{
	HOLD(&summer->lock);
	struct sum *sum;

	for (size_t i = 0; i < functions->all.count; i++) {
		TRY(find_sum(&summer->functions, functions->positions.entries.items[i].key, &sum));
		sum->weight += functions->all.items[i].weight;
		sum->samples += functions->all.items[i].samples;
	}
	return NULL;
}

static struct perch_error *sum_part(void *context, size_t i, size_t worker UNUSED)
{
	struct summer *summer = context;
	const struct flame_graph *graph = summer->graph;
	struct flame_range part = flame_part(graph, i, summer->part_count);
	AUTO(flame_cells_release) struct flame_cells sides = {};
	AUTO(sum_table_release) struct sum_table walks = {};
	AUTO(sum_table_release) struct sum_table functions = {};
	struct sum *walk;

	for (uint32_t id = part.first; id < part.end; id++) {
		TRY(sum_by_side(graph, id, &sides));
		vec_for_each(side, &sides.all) {
			TRY(find_sum(&walks, side->key, &walk));
			TRY(move(graph->tree.nodes, side->key, walk, id, &functions));
			walk->weight += side->weight;
			walk->samples += side->samples;
		}
	}
	for (size_t k = 0; k < walks.all.count; k++)
		TRY(move(graph->tree.nodes, walks.positions.entries.items[k].key,
			 &walks.all.items[k], 0, &functions));
	return hand_in(summer, &functions);
}

static int compare_totals(const void *left, const void *right)
{
	const struct flame_total *a = left, *b = right;

	return COMPARE(a->event, b->event)
		       ?: COMPARE(a->side, b->side) ?: COMPARE(a->function, b->function);
}

struct perch_error *flame_sum_functions(const struct flame_graph *graph, flame_totals *totals)
{
	AUTO(summer_release)
	struct summer summer = { .graph = graph,
				 .part_count = MIN(flame_part_count(graph), MOST_PARTS),
				 .lock = PTHREAD_MUTEX_INITIALIZER };

	TRY(pool_for_each(summer.part_count, sum_part, &summer));
	for (size_t i = 0; i < summer.functions.all.count; i++) {
		uint64_t key = summer.functions.positions.entries.items[i].key;
		const struct sum *sum = &summer.functions.all.items[i];

		TRY(vec_push(totals, (struct flame_total){ .event = key >> 33,
							   .side = key >> 32 & 1,
							   .function = (uint32_t)key,
							   .weight = sum->weight,
							   .samples = sum->samples }));
	}
	vec_sort(totals, compare_totals);
	return NULL;
}
