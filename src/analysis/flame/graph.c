#include "analysis/flame/graph.h"

#include "base/output.h"
#include "base/search.h"
#include "base/text.h"
#include "data/event_choice.h"
#include "symbol/stem.h"

enum {
	WORK_IN_A_PART = 8192, /* in nodes and samples */
	MOST_PARTS = 1024,
};

struct perch_error *flame_graph_init(struct flame_graph *graph)
{
	uint32_t root;

	graph->first_time = UINT64_MAX;
	return flame_function_of(graph, (struct flame_function){ .name = "all" }, &root);
}

void flame_graph_release(struct flame_graph *graph)
{
	vec_release(&graph->warnings);
	vec_release(&graph->functions);
	vec_release(&graph->events);
	vec_release(&graph->threads);
	vec_release(&graph->series);
	map_release(&graph->builds);
	hash_index_release(&graph->function_index);
	string_pool_release(&graph->names);
	for (size_t i = 0; i < FLAME_SHARDS; i++)
		flame_shard_release(&graph->shards[i]);
	for (size_t i = 0; i < COUNT_OF(graph->frame_names); i++) {
		vec_release(&graph->frame_names[i].functions);
		vec_release(&graph->frame_names[i].starts);
		vec_release(&graph->frame_names[i].roles);
		vec_release(&graph->frame_names[i].threads);
	}
	free(graph->tree.nodes);
	free(graph->tree.runs);
	free(graph->other_tree.nodes);
	free(graph->other_tree.runs);
}

size_t flame_part_count(const struct flame_graph *graph)
{
	return MIN(1 + (graph->tree.node_count + graph->sample_count) / WORK_IN_A_PART, MOST_PARTS);
}

/* The first node that has @fraction of the work before it. Shares stand in for samples. */
static uint32_t node_at(const struct flame_graph *graph, double fraction)
{
	double samples = (double)(graph->is_summed ? graph->tree.run_count : graph->sample_count);
	double samples_in_a_share =
		samples / (double)flame_share_before(graph, graph->tree.node_count);
	double before = fraction * (graph->tree.node_count + samples);

	return count_leading(
		id, graph->tree.node_count,
		(double)id + (double)flame_share_before(graph, id) * samples_in_a_share < before);
}

struct flame_range flame_part(const struct flame_graph *graph, size_t i, size_t count)
{
	return (struct flame_range){
		.first = node_at(graph, (double)i / (double)count),
		.end = i + 1 == count ? graph->tree.node_count
				      : node_at(graph, (double)(i + 1) / (double)count)
	};
}

const char *flame_text(struct flame_graph *graph, const char *text)
{
	return string_pool_intern(&graph->names, text ?: "", SIZE_MAX);
}

struct perch_error *flame_function_of(struct flame_graph *graph, struct flame_function function,
				      uint32_t *id)
{
	if (!function.name)
		function.name = function.dso ? NEED(arena_printf(&graph->names.arena,
								 "[unknown in %s]", function.dso))
					     : "[unknown]";
	/* A rebuild may rename the binary, and may inline what was a call. */
	if (graph->is_comparison && (function.kind == FLAME_INLINED || function.kind == FLAME_GO))
		function.kind = FLAME_USER;
	size_t length = graph->is_comparison && function.kind != FLAME_UNKNOWN &&
					!flame_kind_is_language(function.kind)
				? symbol_stem_length(function.name)
				: SIZE_MAX;

	function.name = NEED(string_pool_intern(&graph->names, function.name, length));
	function.dso = NEED(flame_text(graph, function.dso));

	const char *dso = graph->is_comparison ? NULL : function.dso;
	uint64_t hash = hash_mix(hash_mix(function.kind, (uintptr_t)function.name), (uintptr_t)dso);
	struct hash_search search = hash_search_start(&graph->function_index, hash);

	while (hash_search_next(&search, id)) {
		struct flame_function *known = &graph->functions.items[*id];

		if (known->name == function.name && known->kind == function.kind &&
		    (!dso || known->dso == dso)) {
			known->is_interpreter |= function.is_interpreter;
			return NULL;
		}
	}
	function.detail = NEED(flame_text(graph, function.detail));
	*id = graph->functions.count;
	TRY(vec_push(&graph->functions, function));
	return hash_index_add(&graph->function_index, hash, *id);
}

static size_t length_without_modifiers(const char *name)
{
	const char *end = strrchr(name, ':') ?: strrchr(name, '/');

	return end && !end[1 + strspn(end + 1, "ukhIGHpPSDWe")] ? (size_t)(end - name)
								: strlen(name);
}

/* The two clocks count the same, and which one is the default differs between recorders. */
static const char *usual_name(const char *name)
{
	return text_after(name, "task-clock") || text_after(name, "cpu-clock") ? "cpu-clock" : name;
}

bool flame_same_event(const char *a, const char *b)
{
	a = usual_name(a);
	b = usual_name(b);

	size_t length = length_without_modifiers(a);

	return length == length_without_modifiers(b) && memcmp(a, b, length) == 0;
}

static struct perch_error *refuse_event(const struct flame_graph *graph, const char *name)
{
	AUTO(output_release) struct output remedy = output_to(OUTPUT_TO_MEMORY);

	vec_for_each(event, &graph->events) {
		output_text(&remedy, event == graph->events.items ? "choose from " : ", ");
		output_name(&remedy, event->name, 0);
	}
	output_char(&remedy, '\0');
	TRY(output_flush(&remedy));
	if (name)
		return error_new(remedy.data, "there are no samples of '%s'", name);
	return error_new("record both with the same -e",
			 "the two recordings have samples of no event in common");
}

static bool is_whole(const struct flame_graph *graph, const struct flame_event *event)
{
	return !graph->is_comparison || (event->has_side[0] && event->has_side[1]);
}

static struct event_candidate candidate(const void *candidates, size_t position)
{
	return ((const struct event_candidate *)candidates)[position];
}

static struct perch_error *choose_main_event(struct flame_graph *graph)
{
	AUTO(vec_release) VEC(struct event_candidate) all = {};

	vec_for_each(event, &graph->events)
		TRY(vec_push(&all, (struct event_candidate){ .index = event->index }));
	if (!all.count)
		return refuse_event(graph, NULL);
	vec_for_each(series, &graph->series)
		if (is_whole(graph, &graph->events.items[series->event]))
			all.items[series->event].samples += series->sample_count;
	graph->shown_event = event_choose_main(all.items, all.count, candidate);
	return all.items[graph->shown_event].samples ? NULL : refuse_event(graph, NULL);
}

struct perch_error *flame_choose_event(struct flame_graph *graph, const char *name)
{
	const struct flame_event *chosen = NULL;

	if (!name)
		return choose_main_event(graph);
	vec_for_each(event, &graph->events)
		if ((!chosen && flame_same_event(event->name, name)) ||
		    text_equals(event->name, name))
			chosen = event;
	if (!chosen)
		return refuse_event(graph, name);
	graph->shown_event = chosen - graph->events.items;
	return NULL;
}

/* Time off the CPU, and the base of a comparison, count only if there is nothing else. */
struct perch_error *flame_choose_title(struct flame_graph *graph)
{
	AUTO(map_release) struct map by_name = {};
	bool side = !graph->events.items[graph->shown_event].has_side[0];
	uint64_t most = 0;

	if (graph->title)
		return NULL;
	vec_for_each(series, &graph->series) {
		if (series->event != graph->shown_event || series->side != side)
			continue;
		const char *name = graph->threads.items[series->thread].process;
		struct map_entry *entry = NEED(map_entry(&by_name, (uintptr_t)name));

		entry->number += series->sample_count;
		if (entry->number >= most) {
			most = entry->number;
			graph->title = name;
		}
	}
	return NULL;
}
