#include "output/report_body.h"

#include "analysis/hierarchy.h"
#include "base/pool.h"
#include "base/text.h"
#include "output/call_graph.h"

/* The batches of a round are formatted in parallel, and written before the next round starts. */
enum {
	BATCHES_PER_ROUND = 16,
	BATCH_COST = 1 << 14, /* in call paths */
	LINE_COST = 4,
	ROUND_SIZE = 8 << 20, /* a guess at the bytes that wait in memory */
	STEP_SIZE = 32
};

struct line_batch {
	const struct report_line *first, *end;
	struct graph_printer printer;
	struct output text;
};

struct body {
	const struct report_layout *layout;
	struct hierarchy hierarchy;
	VEC(struct report_line) lines;
	struct line_batch batches[BATCHES_PER_ROUND];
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

static struct perch_error *add_level(struct body *body, size_t level, struct row_range range)
{
	const struct hierarchy_level *here = &body->hierarchy.levels.items[level];

	for (size_t i = range.first; i < range.first + range.count; i++) {
		const struct row *row = &here->rows->all.items[here->order[i]];

		if (!report_row_is_large(body->layout, row))
			continue;
		TRY(vec_push(&body->lines, (struct report_line){ here->rows, row }));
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
		if (report_row_is_large(body->layout, row))
			TRY(vec_push(&body->lines, (struct report_line){ rows, row }));
	return NULL;
}

static struct perch_error *draw_lines(struct output *out, const struct report_layout *layout,
				      struct line_batch *batch)
{
	for (const struct report_line *line = batch->first; line < batch->end; line++) {
		report_print_line(out, layout, line);
		TRY(graph_print(&batch->printer, out, line->rows, line->row));
	}
	return NULL;
}

static struct perch_error *draw_batch(void *context, size_t i, size_t worker UNUSED)
{
	struct body *body = context;
	struct line_batch *batch = &body->batches[i];

	batch->text.size = 0;
	TRY(draw_lines(&batch->text, body->layout, batch));
	return output_flush(&batch->text);
}

/* A graph has a line for each step of its longest path, and each fork widens its margin. */
static uint64_t guess_size(const struct report_layout *layout, const struct row *row)
{
	uint64_t depth = row->paths ? row->depth : 0;
	uint64_t size = depth * (1 + MIN(depth, row->path_count)) * STEP_SIZE;

	vec_for_each(column, &layout->columns)
		size += column->width;
	return size;
}

/* Shares out the lines from *@next on, and gives the number of batches. A huge line is alone. */
static size_t plan_round(struct body *body, size_t *next)
{
	uint64_t size = 0, cost = BATCH_COST;
	size_t count = 0;

	for (; *next < body->lines.count; ++*next) {
		const struct report_line *line = &body->lines.items[*next];

		size += guess_size(body->layout, line->row);
		if ((count && size > ROUND_SIZE) ||
		    (count == BATCHES_PER_ROUND && cost >= BATCH_COST))
			break;
		if (cost >= BATCH_COST) {
			body->batches[count++].first = line;
			cost = 0;
		}
		body->batches[count - 1].end = line + 1;
		cost += LINE_COST +
			(line->row->paths ? line->row->path_count + line->row->depth : 0);
	}
	return count;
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

struct perch_error *report_print_body(struct output *out, const struct report_layout *layout,
				      const struct rows *rows)
{
	AUTO(body_release) struct body body = { .layout = layout };

	TRY(list_lines(&body, rows));
	start_batches(&body, &rows->options.keys);
	for (size_t next = 0; next < body.lines.count && !out->os_code;) {
		size_t count = plan_round(&body, &next);

		if (count == 1) {
			TRY(draw_lines(out, layout, body.batches));
			continue;
		}
		TRY(pool_for_each(count, draw_batch, &body));
		for (size_t i = 0; i < count; i++)
			output_bytes(out, body.batches[i].text.data, body.batches[i].text.size);
	}
	return NULL;
}
