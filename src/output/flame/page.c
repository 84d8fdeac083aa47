#include "output/flame/page.h"

#include <inttypes.h>

#include "analysis/flame/merge.h"
#include "output/flame/packing.h"
#include "output/flame/paints.h"

enum {
	MOST_SLICES = 400
};

/* Each step of merging is tried in turn. The last is about a pixel of the whole graph. */
static const struct merge_level {
	double share;
	uint32_t slices;
} steps[] = { { 0, MOST_SLICES }, { 1e-5, MOST_SLICES }, { 1e-4, 100 }, { 1e-3, 40 }, { 1e-3, 8 } };

struct flame_page_parts {
	struct flame_graph *graph;
	const struct merge_level *step;
	flame_totals totals; /* once it is merged */
	struct flame_packing packing;
	struct output json;
};

static void page_release(struct flame_page_parts *page)
{
	vec_release(&page->totals);
	flame_packing_release(&page->packing);
	output_release(&page->json);
}

static void put_text(struct output *json, const char *before, const char *text)
{
	output_text(json, before);
	output_json_string(json, text ?: "");
}

/* The member @key, a list in which @put writes each item of @vec, as `item`. */
#define PUT_LIST(json, key, vec, put) \
	do { \
		output_text(json, ",\n\"" key "\":["); \
		vec_for_each(item, vec) { \
			output_text(json, item == (vec)->items ? "" : ","); \
			put; \
		} \
		output_char(json, ']'); \
	} while (0)

static void put_function(struct output *json, const struct flame_function *function)
{
	struct flame_colour shade = flame_shade_of(function);

	put_text(json, "[", function->name);
	put_text(json, ",", function->dso);
	put_text(json, ",", function->detail);
	output_printf(json, ",%d,%d,%d]", function->kind, shade.hue, shade.lightness);
}

static void put_paints(struct output *json)
{
	output_printf(json, ",\n\"palestChange\":%g,\"paints\":[", FLAME_PALEST_CHANGE);
	for (const struct flame_paint *paint = flame_paints; paint < flame_paints + PAINTS;
	     paint++) {
		put_text(json, paint == flame_paints ? "[" : ",[", paint->name);
		put_text(json, ",", paint->legend);
		output_printf(json, ",[%d,%d,%d],[%d,%d,%d]]", paint->light.hue,
			      paint->light.saturation, paint->light.lightness, paint->dark.hue,
			      paint->dark.saturation, paint->dark.lightness);
	}
	output_char(json, ']');
}

static void put_event(struct output *json, const struct flame_event *event)
{
	put_text(json, "[", event->name);
	output_printf(json, ",%d,%.17g,%.17g]", event->is_time, period_sums_grain(&event->sides[0]),
		      period_sums_grain(&event->sides[1]));
}

static void put_thread(struct output *json, const struct flame_thread *thread)
{
	put_text(json, "[", thread->name);
	output_printf(json, ",%d,%d]", thread->pid, thread->tid);
}

/* The type Description in profile.js gives the layout. */
static struct perch_error *describe(struct flame_page_parts *page)
{
	const struct flame_graph *graph = page->graph;
	struct output *json = &page->json;

	json->size = 0;
	put_text(json, "{\"title\":", graph->title);
	put_text(json, ",\"command\":", graph->command);
	put_text(json, ",\"health\":", graph->health);
	output_printf(json,
		      ",\"isComparison\":%d,\"isWall\":%d,\"isInverted\":%d,\"shownEvent\":%u,"
		      "\"mergedShare\":%g,\"nodeCount\":%zu,\"cellCount\":%zu,\"sliceCount\":%u,"
		      "\"comparesShares\":%d,\"sliceWidth\":%" PRIu64,
		      graph->is_comparison, graph->is_wall, graph->is_inverted, graph->shown_event,
		      page->step->share, graph->tree.nodes.count, page->packing.cell_count,
		      page->packing.slices.count, graph->compares_shares,
		      page->packing.slices.width);
	put_paints(json);
	PUT_LIST(json, "warnings", &graph->warnings, put_text(json, "", *item));
	PUT_LIST(json, "functions", &graph->functions, put_function(json, item));
	PUT_LIST(json, "events", &graph->events, put_event(json, item));
	PUT_LIST(json, "threads", &graph->threads, put_thread(json, item));
	PUT_LIST(json, "series", &graph->series,
		 output_printf(json, "[%u,%u,%d,%" PRIu64 "]", item->event, item->thread,
			       item->side, item->usual_weight));
	PUT_LIST(json, "totals", &page->totals,
		 output_printf(json, "[%u,%u,%d,%" PRIu64 ",%" PRIu64 "]", item->event,
			       item->function, item->side, item->weight, item->samples));
	output_char(json, '}');
	return output_flush(json);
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

static size_t size_of(const struct flame_page_parts *page)
{
	size_t size = strlen(flame_page_head) + strlen(json_start) + strlen(text_start) +
		      strlen(text_end) + strlen(flame_page_tail) + page->packing.text_size;

	for (size_t i = 0; i < page->json.size; i++)
		size += page->json.data[i] == '<' ? strlen("\\u003c") : 1;
	return size;
}

static struct perch_error *fit(struct flame_page_parts *page, uint64_t size_limit)
{
	for (page->step = steps;; page->step++) {
		if (page->step != steps && page->step->share != page->step[-1].share)
			TRY(flame_merge(page->graph, page->step->share));
		TRY(flame_pack(&page->packing, page->graph, page->step->slices));
		TRY(describe(page));
		if (size_of(page) <= size_limit || page->step == &steps[COUNT_OF(steps) - 1])
			return NULL;
		if (page->step == steps)
			TRY(flame_sum_functions(page->graph, &page->totals));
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
	for (size_t i = 0; i < FLAME_MOST_PARTS; i++)
		output_bytes(out, page.packing.texts[i].data, page.packing.texts[i].size);
	output_text(out, text_end);
	output_text(out, flame_page_tail);
	return NULL;
}
