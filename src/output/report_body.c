#include "output/report_body.h"

#include "analysis/hierarchy.h"
#include "base/pool.h"
#include "base/text.h"
#include "output/call_graph.h"

/* The batches of a round are formatted in parallel, and written before the next round starts. */
enum {
	BATCH_COST = 1 << 14, /* in call paths */
	LINE_COST = 32,
	ROUND_SIZE = 8 << 20, /* a guess at the bytes that wait in memory */
	STEP_SIZE = 32,
	LEAST_PATH_BUDGET = 1 << 19
};

struct line_batch {
	const struct report_line *first, *end;
	uint32_t most_paths; /* of one line */
	struct output text;
};

struct body {
	const struct report_layout *layout;
	struct hierarchy hierarchy;
	VEC(struct report_line) lines;
	/*
	 * A tree needs memory for each of its paths. A worker keeps that for its share of the
	 * budget. A larger tree is freed once it is drawn, and all the trees of its round fit the
	 * budget.
	 */
	uint64_t path_budget, path_share;
	struct pool *pool;
	struct graph_printer new_printer;
	VEC(struct graph_printer) printers; /* by worker */
	VEC(struct line_batch) batches;	    /* of this round */
};

static void body_release(struct body *body)
{
	pool_release(&body->pool);
	vec_for_each(printer, &body->printers)
		graph_printer_release(printer);
	vec_release(&body->printers);
	vec_for_each(batch, &body->batches)
		output_release(&batch->text);
	vec_release(&body->batches);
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

static uint32_t paths_to_draw(const struct row *row)
{
	return row->paths ? row->path_count : 0;
}

/* Sorted rows lie all over memory. */
static void prefetch_lines(const struct report_line *first, const struct report_line *end)
{
	for (const struct report_line *line = first; line < end; line++) {
		PREFETCH(line->row->totals);
		for (size_t i = 0; i < line->rows->options.keys.count; i++)
			PREFETCH(line->row->values[i]->text);
	}
}

static struct perch_error *draw_lines(struct output *out, struct body *body,
				      const struct line_batch *batch, size_t worker)
{
	struct graph_printer *printer = &body->printers.items[worker];

	prefetch_lines(batch->first, batch->end);
	for (const struct report_line *line = batch->first; line < batch->end && !out->os_code;
	     line++) {
		report_print_line(out, body->layout, line);
		TRY(graph_print(printer, out, line->rows, line->row));
	}
	if (batch->most_paths > body->path_share)
		call_tree_release(&printer->tree);
	return NULL;
}

static struct perch_error *draw_batch(void *context, size_t i, size_t worker)
{
	struct body *body = context;
	/* A copy, as its neighbours share its cache line. */
	struct output text = body->batches.items[i].text;
	struct perch_error *error = draw_lines(&text, body, &body->batches.items[i], worker);

	body->batches.items[i].text = text;
	return error ?: output_flush(&body->batches.items[i].text);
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

/* Shares out the lines from *@next on. A huge line is alone. */
static struct perch_error *plan_round(struct body *body, size_t *next)
{
	uint64_t size = 0, cost = BATCH_COST, all_paths = 0, most_paths = 0;

	for (body->batches.count = 0; *next < body->lines.count; ++*next) {
		const struct report_line *line = &body->lines.items[*next];
		uint32_t paths = paths_to_draw(line->row);

		size += guess_size(body->layout, line->row);
		all_paths += paths;
		most_paths = MAX(most_paths, paths);
		bool is_over_budget =
			most_paths > body->path_share && all_paths > body->path_budget;

		if (body->batches.count && (size > ROUND_SIZE || is_over_budget))
			break;
		if (cost >= BATCH_COST) {
			TRY(vec_push(&body->batches,
				     (struct line_batch){ .first = line,
							  .text = output_to(OUTPUT_TO_MEMORY) }));
			cost = 0;
		}
		struct line_batch *batch = &body->batches.items[body->batches.count - 1];

		batch->end = line + 1;
		batch->most_paths = MAX(batch->most_paths, paths);
		cost += LINE_COST + (paths ? paths + line->row->depth : 0);
	}
	return NULL;
}

static struct perch_error *draw_round(struct output *out, struct body *body)
{
	struct calls calls = { .count = body->batches.count, .run = draw_batch, .context = body };

	if (body->batches.count == 1 || pool_worker_count() == 1) {
		vec_for_each(batch, &body->batches)
			TRY(draw_lines(out, body, batch, 0));
		return NULL;
	}
	if (!body->pool)
		TRY(pool_new(&body->pool));
	while (body->printers.count < POOL_MOST_WORKERS)
		TRY(vec_push(&body->printers, body->new_printer));
	pool_start(body->pool, &calls, false);
	TRY(pool_wait(body->pool, &calls));
	vec_for_each(batch, &body->batches) {
		output_bytes(out, batch->text.data, batch->text.size);
		output_release(&batch->text);
	}
	return NULL;
}

static struct perch_error *start_printers(struct body *body, const struct key_list *keys)
{
	const struct report *report = body->layout->report;

	body->new_printer = (struct graph_printer){
		.options = &report->options.graph,
		.total = body->layout->totals.items[0].period,
		.in_colour = body->layout->style->in_colour,
		.omits_own_function = !report->options.columns.fields && keys->count &&
				      text_equals(keys->keys[0]->name, "symbol"),
		.tree.steps = &report->steps,
	};

	body->path_budget = LEAST_PATH_BUDGET;
	vec_for_each(line, &body->lines)
		body->path_budget = MAX(body->path_budget, paths_to_draw(line->row));
	body->path_share = body->path_budget / pool_worker_count();
	return vec_push(&body->printers, body->new_printer);
}

struct perch_error *report_print_body(struct output *out, const struct report_layout *layout,
				      const struct rows *rows)
{
	AUTO(body_release) struct body body = { .layout = layout };

	TRY(list_lines(&body, rows));
	TRY(start_printers(&body, &rows->options.keys));
	for (size_t next = 0; next < body.lines.count && !out->os_code;) {
		TRY(plan_round(&body, &next));
		TRY(draw_round(out, &body));
	}
	return NULL;
}
