#include "output/diff_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "output/report_layout.h"

enum {
	CELL_SIZE = 128, /* the longest is a formula of four 64-bit numbers */
	NUMBER_WIDTH = 14,
	FORMULA_WIDTH = 70,
	WIDEST_LAST_KEY = 60 /* a longer name pushes only its own row's figures out */
};

/* One side's part of a row. */
struct diff_cell {
	const struct diff_style *style;
	const struct diff_table *table;
	const struct diff_row *row;
	size_t side;
	char text[CELL_SIZE];
};

#define PUT(cell, ...) snprintf((cell)->text, CELL_SIZE, __VA_ARGS__)

struct column_kind {
	const char *heading;
	size_t width;
	void (*fill)(struct diff_cell *cell);
	bool is_coloured;
};

/* Has a kind or a key. */
struct diff_column {
	const struct column_kind *kind;
	const struct key *key;
	size_t position; /* of the side, or of the key */
	const char *heading;
	size_t width;
};

struct layout {
	const struct diff_style *style;
	const struct diff_table *table;
	VEC(struct diff_column) columns;
	struct arena arena;
};

static void layout_release(struct layout *layout)
{
	vec_release(&layout->columns);
	arena_release(&layout->arena);
}

static struct diff_count before_of(const struct diff_cell *cell)
{
	return cell->row->counts[0];
}

static struct diff_count after_of(const struct diff_cell *cell)
{
	return cell->row->counts[cell->side];
}

static void fill_baseline(struct diff_cell *cell)
{
	if (before_of(cell).samples)
		PUT(cell, cell->style->separator ? "%.2f" : "%.2f%%",
		    diff_share(cell->table, cell->row, 0));
}

static void fill_period(struct diff_cell *cell)
{
	PUT(cell, "%" PRIu64, after_of(cell).period);
}

static void fill_value(struct diff_cell *cell)
{
	const struct diff_rule *rule = &cell->style->rule;
	long double value = diff_value(rule, cell->table, cell->row, cell->side);

	if (isnan(value))
		PUT(cell, "N/A");
	else if (rule->method == DIFF_RATIO)
		PUT(cell, "%*.6Lf", NUMBER_WIDTH, value);
	else if (rule->method == DIFF_WEIGHTED)
		PUT(cell, "%*.0Lf", NUMBER_WIDTH, value);
	else
		PUT(cell, "%+.2Lf%%", value);
}

static void fill_formula(struct diff_cell *cell)
{
	const struct diff_rule *rule = &cell->style->rule;
	const struct diff_total *totals = cell->table->totals;
	uint64_t before = before_of(cell).period, after = after_of(cell).period;

	if (rule->method == DIFF_RATIO)
		PUT(cell, "%" PRIu64 " / %" PRIu64, after, before);
	else if (rule->method == DIFF_WEIGHTED)
		PUT(cell, "(%" PRIu64 " * %" PRId64 ") - (%" PRIu64 " * %" PRId64 ")", after,
		    rule->weights[1], before, rule->weights[0]);
	else
		PUT(cell, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")",
		    after, totals[cell->side].count.period, before, totals[0].count.period);
}

static void fill_change(struct diff_cell *cell)
{
	PUT(cell, "%+.0Lf", (long double)after_of(cell).period - before_of(cell).period);
}

static void fill_growth(struct diff_cell *cell)
{
	double before = (double)before_of(cell).period, after = (double)after_of(cell).period;

	if (!before_of(cell).samples)
		PUT(cell, "new");
	else if (!after_of(cell).samples)
		PUT(cell, "gone");
	else if (before)
		PUT(cell, "%+.1f%%", 100 * (after - before) / before);
}

static struct diff_noise noise_of(const struct diff_cell *cell)
{
	return diff_noise_of(cell->table, cell->side, before_of(cell), after_of(cell));
}

static void fill_noise(struct diff_cell *cell)
{
	struct diff_noise noise = noise_of(cell);

	if (noise.explains_count)
		PUT(cell, noise.explains_share ? "~" : "~count");
	else if (noise.explains_share)
		PUT(cell, "~share");
}

static const struct column_kind
	baseline_column = { .heading = "Baseline", .width = 0, .fill = fill_baseline },
	base_period_column = { .heading = "Base period",
			       .width = NUMBER_WIDTH,
			       .fill = fill_period },
	formula_column = { .heading = "Formula", .width = FORMULA_WIDTH, .fill = fill_formula },
	period_column = { .heading = "Period", .width = NUMBER_WIDTH, .fill = fill_period },
	change_column = { .heading = "Change",
			  .width = 0,
			  .fill = fill_change,
			  .is_coloured = true },
	growth_column = { .heading = "Change %",
			  .width = 0,
			  .fill = fill_growth,
			  .is_coloured = true },
	noise_column = { .heading = "Noise", .width = 0, .fill = fill_noise };

static const struct column_kind value_columns[] = {
	[DIFF_DELTA_ABS] = { "Delta Abs", 0, fill_value },
	[DIFF_DELTA] = { "Delta", sizeof("+10.00%") - 1, fill_value },
	[DIFF_RATIO] = { "Ratio", NUMBER_WIDTH, fill_value },
	[DIFF_WEIGHTED] = { "Weighted diff", NUMBER_WIDTH, fill_value },
};

/* Fills @cell. A figure of a side that has nothing to compare is blank. */
static const char *text_of(const struct layout *layout, const struct diff_column *column,
			   const struct diff_row *row, struct diff_cell *cell)
{
	*cell = (struct diff_cell){
		.style = layout->style, .table = layout->table, .row = row, .side = column->position
	};
	if (column->key)
		return row->texts[column->position];
	if (!cell->side || (layout->table->totals[cell->side].has_event &&
			    (before_of(cell).samples || after_of(cell).samples)))
		column->kind->fill(cell);
	return cell->text;
}

static struct perch_error *add_column(struct layout *layout, struct diff_column column)
{
	struct diff_cell cell;

	column.width = MAX(column.width, strlen(column.heading));
	vec_for_each(row, &layout->table->rows) {
		size_t width = strlen(text_of(layout, &column, row, &cell));

		column.width = MAX(column.width, width);
	}
	return vec_push(&layout->columns, column);
}

static struct perch_error *add_figure(struct layout *layout, bool is_wanted,
				      const struct column_kind *kind, size_t side)
{
	struct diff_column column = { .kind = kind,
				      .key = NULL,
				      .position = side,
				      .heading = kind->heading,
				      .width = kind->width };

	if (!is_wanted)
		return NULL;
	if (layout->table->side_count > 2)
		column.heading = NEED(arena_printf(&layout->arena, "%s/%zu", kind->heading, side));
	return add_column(layout, column);
}

/* As in a report, a thread name or a binary that a filter fixes has no column. */
static struct perch_error *add_keys(struct layout *layout, const struct report *report)
{
	struct key_list keys = layout->table->keys;
	size_t figures = layout->columns.count;

	for (size_t i = 0; i < keys.count; i++) {
		const struct key *key = keys.keys[i];
		bool is_last_chance = i + 1 == keys.count && layout->columns.count == figures;

		if (is_last_chance || key->needs_symbols || !report_fixed_value(report, key))
			TRY(add_column(layout, (struct diff_column){ .kind = NULL,
								     .key = key,
								     .position = i,
								     .heading = key->heading,
								     .width = key->least_width }));
	}
	return NULL;
}

static struct perch_error *add_figures(struct layout *layout)
{
	const struct diff_style *style = layout->style;

	TRY(add_figure(layout, true, &baseline_column, 0));
	TRY(add_figure(layout, style->with_periods, &base_period_column, 0));
	for (size_t side = 1; side < layout->table->side_count; side++) {
		TRY(add_figure(layout, true, &value_columns[style->rule.method], side));
		TRY(add_figure(layout, style->with_formula, &formula_column, side));
		TRY(add_figure(layout, style->with_periods, &period_column, side));
	}
	return NULL;
}

/* They come last, so that perf's columns are where its parsers look. */
static struct perch_error *add_changes(struct layout *layout)
{
	struct diff_column *last = &layout->columns.items[layout->columns.count - 1];

	if (!layout->style->separator)
		last->width = MIN(last->width, WIDEST_LAST_KEY);
	for (size_t side = 1; side < layout->table->side_count; side++) {
		TRY(add_figure(layout, true, &change_column, side));
		TRY(add_figure(layout, true, &growth_column, side));
		TRY(add_figure(layout, true, &noise_column, side));
	}
	return NULL;
}

static void print_total(struct output *out, const struct diff_table *table, size_t side)
{
	struct diff_row row = { .counts = (struct diff_count[]){ table->totals[0].count,
								 table->totals[side].count } };
	struct diff_cell cell = { .row = &row, .side = 1 };

	output_printf(out, "%" PRIu64 " in %" PRIu64 " samples", after_of(&cell).period,
		      after_of(&cell).samples);
	if (!side)
		return;
	fill_growth(&cell);
	bool is_noise =
		diff_noise_of(table, side, before_of(&cell), after_of(&cell)).explains_count;

	output_printf(out, " (%s%s)", cell.text, is_noise ? ", within noise" : "");
}

static void print_totals(struct output *out, const struct diff_table *table,
			 const struct diff_side *sides)
{
	bool is_sampled = false;

	for (size_t i = 0; i < table->side_count; i++) {
		if (!table->totals[i].has_event)
			continue;
		output_text(out, "# Event count of ");
		output_name(out, sides[i].path, 0);
		output_text(out, ": ");
		print_total(out, table, i);
		output_char(out, '\n');
		is_sampled |= table->totals[i].grain != 0;
	}
	output_text(out,
		    is_sampled ? "# Noise: ~ where sampling could explain the change in count, "
				 "in share or both (95% level).\n#\n"
			       : "# Noise: none from sampling, as every event was recorded.\n#\n");
}

static void print_title(struct output *out, const struct layout *layout,
			const struct diff_side *sides)
{
	output_text(out, "# Event '");
	output_name(out, layout->table->event_name, 0);
	output_text(out, "'\n#\n");
	if (layout->style->lists_files) {
		output_text(out, "# Data files:\n");
		for (size_t i = 0; i < layout->table->side_count; i++) {
			output_printf(out, "#  [%zu] ", i);
			output_name(out, sides[i].path, 0);
			output_text(out, i ? " \n" : " (Baseline)\n");
		}
		output_text(out, "#\n");
	}
	if (layout->style->with_changes)
		print_totals(out, layout->table, sides);
}

static bool aligns_right(const struct diff_column *column)
{
	return !column->key || column->key->aligns_right;
}

static void print_headings(struct output *out, const struct layout *layout)
{
	const char *separator = layout->style->separator;

	vec_for_each(column, &layout->columns) {
		output_text(out, column == layout->columns.items ? "# " : separator ?: "  ");
		output_name(out, column->heading,
			    (aligns_right(column) ? 1 : -1) * (int)column->width);
	}
	output_char(out, '\n');
	if (separator)
		return;
	vec_for_each(column, &layout->columns) {
		output_text(out, column == layout->columns.items ? "# " : "  ");
		output_repeat(out, '.', column->width);
	}
	output_text(out, "\n#\n");
}

/* Red for more, and green for less. */
static const char *colour_of(const struct diff_column *column, const struct diff_cell *cell)
{
	if (column->key || !column->kind->is_coloured || !cell->style->in_colour || !*cell->text ||
	    after_of(cell).period == before_of(cell).period || noise_of(cell).explains_count)
		return NULL;
	return after_of(cell).period > before_of(cell).period ? "\033[31m" : "\033[32m";
}

static void print_row(struct output *out, const struct layout *layout, const struct diff_row *row)
{
	const char *separator = layout->style->separator;
	size_t padding = 0;

	vec_for_each(column, &layout->columns) {
		struct diff_cell cell;
		const char *text = text_of(layout, column, row, &cell);
		const char *colour = colour_of(column, &cell);
		size_t length = strlen(text);

		output_repeat(out, ' ', padding);
		if (!separator || column != layout->columns.items)
			output_text(out, separator ?: "  ");
		padding = column->width - MIN(length, column->width);
		if (aligns_right(column) && (column->key || !separator)) {
			output_repeat(out, ' ', padding);
			padding = 0;
		}
		output_text(out, colour ?: "");
		output_name(out, text, 0);
		for (size_t i = 1; separator && column->key && !out->os_code && i <= length; i++)
			if (out->data[out->size - i] == *separator)
				out->data[out->size - i] = '.';
		output_text(out, colour ? "\033[m" : "");
	}
	const struct key *last = layout->columns.items[layout->columns.count - 1].key;

	output_repeat(out, ' ', last && !last->is_ragged ? padding : 0);
	output_char(out, '\n');
}

struct perch_error *diff_print(struct output *out, const struct diff_table *table,
			       const struct diff_side *sides, const struct diff_style *style)
{
	AUTO(layout_release) struct layout layout = { .style = style, .table = table };

	TRY(add_figures(&layout));
	TRY(add_keys(&layout, &sides->report));
	if (style->with_changes)
		TRY(add_changes(&layout));
	if (!style->is_bare) {
		print_title(out, &layout, sides);
		print_headings(out, &layout);
	}
	vec_for_each(row, &table->rows)
		print_row(out, &layout, row);
	return NULL;
}
