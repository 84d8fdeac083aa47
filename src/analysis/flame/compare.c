#include "analysis/flame/compare.h"

#include <inttypes.h>

#include "analysis/flame/paths.h"
#include "analysis/unmatched_builds.h"

enum {
	FUNCTIONS_POLLED = 20,
	FEWEST_POLLED = 3,
};

static const double least_ratio = 1.1;

struct self_weight {
	double sides[2];
};

/* Counts in @dropped the samples that it drops, in user space and in the kernel. */
static void keep_in_shard(struct flame_graph *graph, size_t i, uint64_t dropped[2])
{
	struct flame_shard *shard = &graph->shards[i];
	size_t kept = 0;

	vec_for_each(sample, &shard->sums) {
		struct flame_series *series = &graph->series.items[sample->series];
		struct flame_event *event = &graph->events.items[series->event];
		struct period_sums *sums = &event->sides[series->side];
		bool in_kernel =
			graph->functions.items[flame_leaf_of(graph, i, sample->stack)].kind ==
			FLAME_KERNEL;
		const bool *excludes = in_kernel ? event->excludes_kernel : event->excludes_user;

		if (series->lasts || excludes[series->side] || !excludes[!series->side]) {
			shard->sums.items[kept++] = *sample;
			continue;
		}
		sums->squares -= (double)sample->weight * (period_sums_grain(sums) + 1);
		sums->periods -= (double)sample->weight;
		series->sample_count -= sample->count;
		graph->sample_count -= sample->count;
		dropped[in_kernel] += sample->count;
	}
	shard->sums.count = kept;
}

void flame_keep_common_modes(struct flame_graph *graph, const struct notes *notes)
{
	uint64_t dropped[2] = {};

	for (size_t shard = 0; shard < FLAME_SHARDS; shard++)
		keep_in_shard(graph, shard, dropped);
	for (size_t in_kernel = 0; in_kernel < 2; in_kernel++)
		if (dropped[in_kernel])
			note(notes, NOTE_WARNING,
			     "only one recording sampled %s, so its %" PRIu64
			     " samples there are left out; record both with the same -e and "
			     "privileges",
			     in_kernel ? "the kernel" : "user space", dropped[in_kernel]);
}

struct perch_error *flame_join_unmatched(struct flame_graph *graph, const struct notes *notes)
{
	AUTO(map_release) struct map warned = {};

	for (size_t side = 0; side < COUNT_OF(graph->frame_names); side++) {
		vec_for_each(id, &graph->frame_names[side].functions) {
			struct flame_function function = graph->functions.items[*id];
			const struct flame_build *build =
				function.kind == FLAME_UNKNOWN
					? map_pointer(&graph->builds, (uintptr_t)function.dso)
					: NULL;
			uint32_t own = *id;

			if (!build || !build->has_others)
				continue;
			function.name = NULL;
			TRY(flame_function_of(graph, function, id));
			if (*id != own && !NEED(map_entry(&warned, *id))->number++)
				note_unmatched_builds(notes, function.dso);
		}
	}
	return NULL;
}

/* By the side that has less, so that functions which are new or gone come last. */
static int compare_weights(const void *left, const void *right)
{
	const double *a = ((const struct self_weight *)left)->sides;
	const double *b = ((const struct self_weight *)right)->sides;

	return COMPARE(MIN(b[0], b[1]), MIN(a[0], a[1])) ?: COMPARE(b[0] + b[1], a[0] + a[1]);
}

static void weigh_shard(const struct flame_graph *graph, size_t shard,
			struct self_weight *functions)
{
	vec_for_each(sample, &graph->shards[shard].sums) {
		const struct flame_series *series = &graph->series.items[sample->series];
		uint32_t function = flame_leaf_of(graph, shard, sample->stack);

		if (series->event == graph->shown_event)
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the root is one */
			functions[function].sides[series->side] += (double)sample->weight;
	}
}

/* A regression moves a few of the heaviest functions; a longer run moves nearly all of them. */
struct perch_error *flame_choose_measure(struct flame_graph *graph)
{
	AUTO(vec_release) VEC(struct self_weight) functions = {};
	const struct period_sums *totals = graph->events.items[graph->shown_event].sides;
	bool longer = totals[1].periods > totals[0].periods;
	size_t polled = 0, moved = 0;

	if (totals[longer].periods < least_ratio * totals[!longer].periods)
		return NULL;
	TRY(vec_resize(&functions, graph->functions.count));
	for (size_t shard = 0; shard < FLAME_SHARDS; shard++)
		weigh_shard(graph, shard, functions.items);
	vec_sort(&functions, compare_weights);
	vec_for_each(function, &functions) {
		if (polled == FUNCTIONS_POLLED || !MIN(function->sides[0], function->sides[1]))
			break;
		polled++;
		moved += function->sides[longer] >= least_ratio * function->sides[!longer];
	}
	graph->compares_shares = polled >= FEWEST_POLLED && 3 * moved > 2 * polled;
	return NULL;
}
