#include "output/flame/page.h"

#include <float.h>

#include "analysis/flame/totals.h"
#include "output/flame/packing.h"
#include "output/flame/paints.h"
#include "output/json.h"

enum {
	MOST_SLICES = 400,
	ROUGH_DIGITS = 6
};

/* Each step of merging is tried in turn. The last is about a pixel of the whole graph. */
static const struct merge_level {
	double share;
	uint32_t slices;
} steps[] = { { 0, MOST_SLICES }, { 1e-5, MOST_SLICES }, { 1e-4, 100 }, { 1e-3, 40 }, { 1e-3, 8 } };

struct flame_page_parts {
	struct flame_graph *graph;
	const struct merge_level *step;
	struct packed_tree {
		flame_totals totals; /* once it is merged */
		struct flame_packing packing;
	} trees[2]; /* the graph's tree, and then any other */
	struct output json;
};

static void page_release(struct flame_page_parts *page)
{
	for (size_t i = 0; i < COUNT_OF(page->trees); i++) {
		vec_release(&page->trees[i].totals);
		flame_packing_release(&page->trees[i].packing);
	}
	output_release(&page->json);
}

/* The member @key, on a new line: an array in which @put writes each item of @vec, as `item`. */
#define PUT_LIST(json, key, vec, put) \
	do { \
		json_break_line(json, ""); \
		json_begin_array(json, key); \
		vec_for_each(item, vec) \
			put; \
		json_end_array(json); \
	} while (0)

/* An array of the unsigned numbers given. */
#define PUT_NUMBERS(json, ...) \
	do { \
		const uint64_t numbers[] = { __VA_ARGS__ }; \
		json_begin_array(json, NULL); \
		for (size_t i = 0; i < COUNT_OF(numbers); i++) \
			json_put_unsigned(json, NULL, numbers[i]); \
		json_end_array(json); \
	} while (0)

static void put_function(struct json *json, const struct flame_function *function)
{
	struct flame_colour shade = flame_shade_of(function);

	json_begin_array(json, NULL);
	json_put_string(json, NULL, function->name ?: "");
	json_put_string(json, NULL, function->dso ?: "");
	json_put_string(json, NULL, function->detail ?: "");
	json_put_unsigned(json, NULL, function->kind);
	json_put_signed(json, NULL, shade.hue);
	json_put_signed(json, NULL, shade.lightness);
	json_put_unsigned(json, NULL, function->is_interpreter);
	json_end_array(json);
}

static void put_paints(struct json *json)
{
	json_break_line(json, "");
	json_put_double(json, "palestChange", FLAME_PALEST_CHANGE, ROUGH_DIGITS);
	json_begin_array(json, "paints");
	for (const struct flame_paint *paint = flame_paints; paint < flame_paints + PAINTS;
	     paint++) {
		json_begin_array(json, NULL);
		json_put_string(json, NULL, paint->name);
		json_put_string(json, NULL, paint->legend ?: "");
		PUT_NUMBERS(json, paint->light.hue, paint->light.saturation,
			    paint->light.lightness);
		PUT_NUMBERS(json, paint->dark.hue, paint->dark.saturation, paint->dark.lightness);
		json_end_array(json);
	}
	json_end_array(json);
}

static void put_event(struct json *json, const struct flame_event *event)
{
	json_begin_array(json, NULL);
	json_put_string(json, NULL, event->name ?: "");
	json_put_unsigned(json, NULL, event->is_time);
	json_put_double(json, NULL, period_sums_grain(&event->sides[0]), DBL_DECIMAL_DIG);
	json_put_double(json, NULL, period_sums_grain(&event->sides[1]), DBL_DECIMAL_DIG);
	json_end_array(json);
}

static void put_thread(struct json *json, const struct flame_thread *thread)
{
	json_begin_array(json, NULL);
	json_put_string(json, NULL, thread->name ?: "");
	json_put_signed(json, NULL, thread->pid);
	json_put_signed(json, NULL, thread->tid);
	json_end_array(json);
}

static void put_tree(struct json *json, const struct packed_tree *tree)
{
	json_begin_object(json, NULL);
	json_put_unsigned(json, "nodeCount", tree->packing.node_count);
	json_put_unsigned(json, "cellCount", tree->packing.cell_count);
	PUT_LIST(json, "totals", &tree->totals,
		 PUT_NUMBERS(json, item->event, item->function, item->side, item->weight,
			     item->samples));
	json_end_object(json);
}

/* The type Description in profile.js gives the layout. */
static void put_description(struct json *json, const struct flame_page_parts *page)
{
	const struct flame_graph *graph = page->graph;

	json_begin_object(json, NULL);
	json_put_string(json, "title", graph->title ?: "");
	json_put_string(json, "command", graph->command ?: "");
	json_put_string(json, "health", graph->health ?: "");
	json_put_unsigned(json, "isComparison", graph->is_comparison);
	json_put_unsigned(json, "isWall", graph->is_wall);
	json_put_unsigned(json, "isInverted", graph->is_inverted);
	json_put_unsigned(json, "hidesInterpreter", graph->hides_interpreter);
	json_put_unsigned(json, "shownEvent", graph->shown_event);
	json_put_double(json, "mergedShare", page->step->share, ROUGH_DIGITS);
	json_put_unsigned(json, "sliceCount", page->trees->packing.slices.count);
	json_put_unsigned(json, "comparesShares", graph->compares_shares);
	json_put_unsigned(json, "sliceWidth", page->trees->packing.slices.width);
	put_paints(json);
	PUT_LIST(json, "warnings", &graph->warnings, json_put_string(json, NULL, *item));
	PUT_LIST(json, "functions", &graph->functions, put_function(json, item));
	PUT_LIST(json, "events", &graph->events, put_event(json, item));
	PUT_LIST(json, "threads", &graph->threads, put_thread(json, item));
	PUT_LIST(json, "series", &graph->series,
		 PUT_NUMBERS(json, item->event, item->thread, item->side, item->origin.weight));
	json_begin_array(json, "trees");
	for (size_t i = 0; i <= graph->has_two_trees; i++)
		put_tree(json, &page->trees[i]);
	json_end_array(json);
	json_end_object(json);
}

/* With no '<', no name can end the element that holds it. */
static void put_inert_json(struct output *out, const struct output *json)
{
	for (const char *next = json->data, *end = next + json->size; next < end;) {
		const char *stop = memchr(next, '<', end - next) ?: end;

		output_bytes(out, next, stop - next);
		if (stop == end)
			break;
		output_text(out, "\\u003c");
		next = stop + 1;
	}
}

static const char json_start[] = "<script id=\"description\" type=\"application/json\">",
		  text_start[] = "</script>\n<script id=\"packed\" type=\"text/plain\">",
		  text_end[] = "</script>";

/* A space parts the two trees. */
static size_t text_size_of(const struct flame_page_parts *page)
{
	return page->trees[0].packing.text_size + page->graph->has_two_trees +
	       page->trees[1].packing.text_size;
}

static size_t size_of(const struct flame_page_parts *page)
{
	size_t size = strlen(flame_page_head) + strlen(json_start) + strlen(text_start) +
		      strlen(text_end) + strlen(flame_page_tail) + text_size_of(page);

	for (size_t i = 0; i < page->json.size; i++)
		size += page->json.data[i] == '<' ? strlen("\\u003c") : 1;
	return size;
}

/* Makes the graph's other tree its tree, if it has two. */
static void next_tree(struct flame_graph *graph)
{
	if (graph->has_two_trees)
		flame_swap_trees(graph);
}

/* A step that does not fit is given up at the limit, so it costs little however large the graph. */
static struct perch_error *fit(struct flame_page_parts *page, uint64_t size_limit)
{
	for (page->step = steps;; page->step++) {
		bool is_last = page->step == &steps[COUNT_OF(steps) - 1];
		struct flame_packing_options options = { .most_slices = page->step->slices,
							 .size_limit = is_last ? UINT64_MAX
									       : size_limit };

		if (page->step->share)
			TRY(flame_merging_init(&options.merging, page->graph, page->step->share));
		for (size_t i = 0; i <= page->graph->has_two_trees; i++, next_tree(page->graph))
			TRY(flame_pack(&page->trees[i].packing, page->graph, &options));
		if (text_size_of(page) > options.size_limit)
			continue;
		for (size_t i = 0; i <= page->graph->has_two_trees; i++, next_tree(page->graph))
			if (page->step->share && !page->trees[i].totals.count)
				TRY(flame_sum_functions(page->graph, &page->trees[i].totals));
		page->json.size = 0;
		put_description(&(struct json){ .out = &page->json, .spacing = JSON_COMPACT },
				page);
		TRY(output_flush(&page->json));
		if (size_of(page) <= size_limit || is_last)
			return NULL;
	}
}

struct perch_error *flame_write_page(struct output *out, struct flame_graph *graph,
				     uint64_t size_limit, const struct notes *notes)
{
	AUTO(page_release)
	struct flame_page_parts page = { .graph = graph, .json = output_to(OUTPUT_TO_MEMORY) };

	TRY(fit(&page, size_limit));
	if (page.step->share)
		note(notes, NOTE_INFO,
		     "callers under %g%% are merged to keep the page small, and totals stay exact; "
		     "a larger --page-limit keeps them",
		     100 * page.step->share);
	if (size_of(&page) > size_limit)
		note(notes, NOTE_WARNING,
		     "the page is over --page-limit, as merging more would hide what can be seen");
	output_text(out, flame_page_head);
	output_text(out, json_start);
	put_inert_json(out, &page.json);
	output_text(out, text_start);
	for (size_t i = 0; i <= graph->has_two_trees; i++) {
		output_text(out, i ? " " : "");
		vec_for_each(text, &page.trees[i].packing.texts)
			output_bytes(out, text->data, text->size);
	}
	output_text(out, text_end);
	output_text(out, flame_page_tail);
	return NULL;
}
