#include "view/table_text.h"

#include "base/text.h"
#include "base/work.h"
#include "profile/hierarchy.h"
#include "view/percent.h"

/* Lines are drawn in batches, a round of them at once, and each round is written before the next.
 */
enum {
	BATCHES_PER_ROUND = 16,
	BATCH_COST = 1 << 14, /* in paths */
	LINE_COST = 4
};

struct batch {
	const struct table_line *first, *end;
	struct graph_printer printer;
	struct output text;
};

struct body {
	const struct table_layout *layout;
	struct hierarchy hierarchy;
	VEC(struct table_line) lines;
	struct batch batches[BATCHES_PER_ROUND];
};

static void body_release(struct body *body)
{
	for (size_t i = 0; i < BATCHES_PER_ROUND; i++) {
		graph_printer_release(&body->batches[i].printer);
		output_release(&body->batches[i].text);
	}
	vec_release(&body->lines);
	hierarchy_release(&body->hierarchy);
}

static bool is_over_limit(const struct table_layout *layout, const struct row *row)
{
	size_t event = layout->report->options.sort_event;

	event = event < layout->totals.count ? event : 0;
	return percent_of(row->totals[event].of[MEASURE_CHILDREN],
			  layout->totals.items[event].period) >= layout->style->percent_limit;
}

static struct perch_error *add_level(struct body *body, size_t level, struct row_range range)
{
	const struct hierarchy_level *here = &body->hierarchy.levels.items[level];

	for (size_t i = range.first; i < range.first + range.count; i++) {
		const struct row *row = &here->rows->all.items[here->order[i]];

		if (!is_over_limit(body->layout, row))
			continue;
		TRY(vec_push(&body->lines, (struct table_line){ here->rows, row }));
		if (here->children)
			TRY(add_level(body, level + 1, here->children[here->order[i]]));
	}
	return NULL;
}

static struct perch_error *list_lines(struct body *body, const struct rows *rows)
{
	const struct report *report = body->layout->report;

	if (body->layout->level_count) {
		TRY(hierarchy_build(&body->hierarchy, rows, report->columns.order.items,
				    report->columns.order.count, report->options.sort_event));
		return add_level(
			body, 0,
			(struct row_range){ 0, body->hierarchy.levels.items->rows->all.count });
	}
	vec_for_each(row, &rows->all)
		if (is_over_limit(body->layout, row))
			TRY(vec_push(&body->lines, (struct table_line){ rows, row }));
	return NULL;
}

static struct perch_error *draw_batch(void *context, size_t i)
{
	struct body *body = context;
	struct batch *batch = &body->batches[i];

	batch->text.size = 0;
	for (const struct table_line *line = batch->first; line < batch->end; line++) {
		table_print_line(&batch->text, body->layout, line);
		TRY(graph_print(&batch->printer, &batch->text, line->rows, line->row));
	}
	return output_flush(&batch->text);
}

static void start_batches(struct body *body, const struct key_list *keys)
{
	const struct report *report = body->layout->report;

	for (size_t i = 0; i < BATCHES_PER_ROUND; i++) {
		body->batches[i].text = output_to(OUTPUT_TO_MEMORY);
		body->batches[i].printer = (struct graph_printer){
			.options = &report->options.graph,
			.total = body->layout->totals.items[0].period,
			.in_colour = body->layout->style->in_colour,
			.omits_own_function = !report->options.columns.fields && keys->count &&
					      text_equals(keys->keys[0]->name, "symbol"),
			.tree.steps = &report->steps,
		};
	}
}

struct perch_error *table_print_body(struct output *out, const struct table_layout *layout,
				     const struct rows *rows)
{
	AUTO(body_release) struct body body = { layout };

	TRY(list_lines(&body, rows));
	start_batches(&body, &rows->options.keys);
	for (size_t next = 0; next < body.lines.count && !out->os_code;) {
		size_t count = 0;

		for (; count < BATCHES_PER_ROUND && next < body.lines.count; count++) {
			body.batches[count].first = &body.lines.items[next];
			for (size_t cost = 0; cost < BATCH_COST && next < body.lines.count;
			     next++) {
				const struct row *row = body.lines.items[next].row;

				cost += LINE_COST + (row->paths ? row->path_count : 0);
			}
			body.batches[count].end = body.lines.items + next;
		}
		TRY(work_for_each(count, draw_batch, &body));
		for (size_t i = 0; i < count; i++)
			output_bytes(out, body.batches[i].text.data, body.batches[i].text.size);
	}
	return NULL;
}
