#include "analysis/flame/buckets.h"

#include "base/pool.h"
#include "base/search.h"

enum {
	STACKS_IN_A_BUCKET = 1024,
	MOST_BUCKETS = 4096,
	CANDIDATES_FOR_A_SPLITTER = 4,
	PREFETCH_DISTANCE = 8, /* in stacks */
};

/* What a worker needs to deal a shard. It is kept for the next, which then has no page faults. */
struct dealer {
	_Alignas(64) flame_numbers functions; /* of each stack in turn */
	VEC(size_t) starts;		      /* of each stack's functions, and then the end */
	flame_numbers buckets, order;
	flame_stack_runs runs;
};

struct dealing {
	struct flame_buckets *buckets;
	struct flame_graph *graph;
	bool is_last;
	VEC(double) scales; /* by series: the share that a weight of 1 has */
	struct dealer dealers[POOL_MOST_WORKERS];
};

static void dealing_release(struct dealing *dealing)
{
	vec_release(&dealing->scales);
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++) {
		vec_release(&dealing->dealers[i].functions);
		vec_release(&dealing->dealers[i].starts);
		vec_release(&dealing->dealers[i].buckets);
		vec_release(&dealing->dealers[i].order);
		vec_release(&dealing->dealers[i].runs);
	}
}

/* Equal paths are ordered too, so that they can span buckets. */
static inline int compare_paths(const struct flame_path *a, const struct flame_path *b,
				const uint32_t *b_functions)
{
	return flame_compare_path(a, b_functions, b->depth) ?: COMPARE(a->stack, b->stack);
}

static int compare_pointed(const void *left, const void *right)
{
	const struct flame_path *b = *(const struct flame_path *const *)right;

	return compare_paths(*(const struct flame_path *const *)left, b, b->functions);
}

static inline struct perch_error *add_path(flame_path_pointers *paths, struct arena *arena,
					   const struct flame_path *head, const uint32_t *functions)
{
	size_t size = head->depth * sizeof(*functions);
	struct flame_path *path = NEED(arena_alloc(arena, 1, sizeof(*head) + size));

	*path = *head;
	memcpy(path->functions, functions, size);
	return vec_push(paths, path);
}

/* Appends the functions of a stack, and gives the rest of its path but for the run. */
static inline struct perch_error *expand(const struct flame_graph *graph, size_t shard, stack_id id,
					 flame_numbers *functions, struct flame_path *head)
{
	size_t start = functions->count;

	TRY(flame_append_path(functions, graph, shard, id));
	*head = (struct flame_path){ .stack = id * FLAME_SHARDS + shard,
				     .depth = functions->count - start };
	return NULL;
}

static struct perch_error *choose_splitters(struct flame_buckets *buckets,
					    const struct flame_graph *graph)
{
	AUTO(vec_release) flame_numbers functions = {};
	AUTO(vec_release) flame_path_pointers candidates = {};
	struct flame_path head;
	size_t count = 0;

	for (size_t shard = 0; shard < FLAME_SHARDS; shard++) {
		if (graph->shards[shard].stacks.all.count >= UINT32_MAX / FLAME_SHARDS)
			return error_no_memory();
		count += graph->shards[shard].stacks.all.count;
	}
	size_t stride = MAX(STACKS_IN_A_BUCKET, count / MOST_BUCKETS) / CANDIDATES_FOR_A_SPLITTER;

	for (size_t shard = 0, id = 0; shard < FLAME_SHARDS;
	     id -= graph->shards[shard++].stacks.all.count)
		for (; id < graph->shards[shard].stacks.all.count; id += stride) {
			functions.count = 0;
			TRY(expand(graph, shard, id, &functions, &head));
			TRY(add_path(&candidates, &buckets->candidates, &head, functions.items));
		}
	vec_sort(&candidates, compare_pointed);
	for (size_t i = CANDIDATES_FOR_A_SPLITTER; i < candidates.count;
	     i += CANDIDATES_FOR_A_SPLITTER)
		TRY(vec_push(&buckets->splitters, candidates.items[i]));
	buckets->count = buckets->splitters.count + 1;
	buckets->path_count = count;
	return NULL;
}

/* Expands the shard's stacks, and sorts them by bucket. */
static struct perch_error *find_buckets(struct dealing *dealing, size_t shard,
					struct dealer *dealer)
{
	size_t count = dealing->graph->shards[shard].stacks.all.count;
	flame_numbers *starts = &dealing->buckets->dealt[shard].starts;
	struct flame_path head;

	dealer->functions.count = 0;
	TRY(vec_resize(&dealer->starts, count + 1));
	TRY(vec_resize(&dealer->buckets, count));
	TRY(vec_resize(&dealer->order, count));
	TRY(vec_resize(starts, dealing->buckets->count + 1));
	for (stack_id id = 0; id < count; id++) {
		TRY(expand(dealing->graph, shard, id, &dealer->functions, &head));
		const uint32_t *functions = dealer->functions.items + dealer->starts.items[id];

		dealer->starts.items[id + 1] = dealer->functions.count;
		dealer->buckets.items[id] =
			vec_count_leading(splitter, &dealing->buckets->splitters,
					  compare_paths(*splitter, &head, functions) < 0);
		starts->items[dealer->buckets.items[id]]++;
	}
	for (size_t i = 1; i < starts->count; i++)
		starts->items[i] += starts->items[i - 1];
	for (stack_id id = count; id--;)
		dealer->order.items[--starts->items[dealer->buckets.items[id]]] = id;
	return NULL;
}

static struct perch_error *deal_shard(void *context, size_t i, size_t worker)
{
	struct dealing *dealing = context;
	struct flame_shard *shard = &dealing->graph->shards[i];
	struct flame_dealt_shard *dealt = &dealing->buckets->dealt[i];
	struct dealer *dealer = &dealing->dealers[worker];
	flame_stack_runs *runs = dealing->graph->has_two_trees ? &shard->kept_runs : &dealer->runs;

	TRY(find_buckets(dealing, i, dealer));
	if (dealing->is_last)
		stacks_release(&shard->stacks);
	if (!shard->runs) {
		runs->count = 0;
		TRY(vec_resize(runs, dealer->order.count));
		TRY(flame_shard_group(shard, dealer->order.items, dealer->order.count,
				      dealing->graph->series.items, dealing->scales.items,
				      runs->items));
	}
	TRY(vec_reserve(&dealt->paths, dealer->order.count));
	vec_for_each(id, &dealer->order) {
		const size_t *start = &dealer->starts.items[*id];
		struct flame_stack_run run = runs->items[*id];
		uint64_t share = (uint64_t)run.share + 1; /* so that a tie is not merged */
		struct flame_path head = { .run = shard->runs + run.start,
					   .share = share,
					   .stack = *id * FLAME_SHARDS + i,
					   .depth = start[1] - start[0] };

		if (dealer->order.items + dealer->order.count - id > PREFETCH_DISTANCE) {
			const size_t *ahead = &dealer->starts.items[id[PREFETCH_DISTANCE]];

			PREFETCH(dealer->functions.items + ahead[0]);
			PREFETCH(dealer->functions.items + ahead[1]);
		}
		TRY(add_path(&dealt->paths, &dealt->arena, &head,
			     dealer->functions.items + *start));
	}
	return NULL;
}

struct perch_error *flame_deal(struct flame_buckets *buckets, struct flame_graph *graph,
			       bool is_last)
{
	AUTO(dealing_release)
	struct dealing dealing = { .buckets = buckets, .graph = graph, .is_last = is_last };

	vec_for_each(series, &graph->series) {
		double whole = graph->events.items[series->event].sides[series->side].periods;

		TRY(vec_push(&dealing.scales, whole >= 1 ? flame_whole_share(graph) / whole : 0));
	}
	TRY(choose_splitters(buckets, graph));
	return pool_for_each(FLAME_SHARDS, deal_shard, &dealing);
}

const struct flame_path *flame_path_before(const struct flame_buckets *buckets, size_t i)
{
	static const struct flame_path empty;

	return i ? buckets->splitters.items[i - 1] : &empty;
}

struct perch_error *flame_sort_bucket(const struct flame_buckets *buckets, size_t i,
				      flame_path_list *paths, size_t *first)
{
	for (size_t shard = 0; shard < FLAME_SHARDS; shard++) {
		const struct flame_dealt_shard *dealt = &buckets->dealt[shard];

		*first += dealt->starts.items[i];
		for (size_t k = dealt->starts.items[i]; k < dealt->starts.items[i + 1]; k++) {
			PREFETCH(dealt->paths.items[k]->functions);
			TRY(vec_push(paths,
				     (struct flame_sorted_path){ .path = dealt->paths.items[k] }));
		}
	}
	size_t shared = i + 1 < buckets->count ? flame_shared_depth(flame_path_before(buckets, i),
								    buckets->splitters.items[i])
					       : 0;

	flame_sort_paths(paths, shared);
	return NULL;
}

static struct perch_error *drop_paths(void *context, size_t shard, size_t worker UNUSED)
{
	struct flame_dealt_shard *dealt = &((struct flame_buckets *)context)->dealt[shard];

	vec_release(&dealt->paths);
	vec_release(&dealt->starts);
	arena_release(&dealt->arena);
	return NULL;
}

struct perch_error *flame_drop_paths(struct flame_buckets *buckets)
{
	return pool_for_each(FLAME_SHARDS, drop_paths, buckets);
}

void flame_buckets_release(struct flame_buckets *buckets)
{
	vec_release(&buckets->splitters);
	arena_release(&buckets->candidates);
	for (size_t i = 0; i < FLAME_SHARDS; i++)
		drop_paths(buckets, i, 0);
}
