#include "output/diff_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "output/duration.h"
#include "output/report_layout.h"
#include "output/table.h"

enum {
	FIGURE_SIZE = 128, /* the longest is a formula of four 64-bit numbers */
	NUMBER_WIDTH = 14,
	FORMULA_WIDTH = 70,
	WIDEST_LAST_KEY = 60 /* a longer name pushes only its own row's figures out */
};

/* The text of one figure, and what it is made from. Side 0 is the baseline's recording. */
struct diff_figure {
	const struct diff_style *style;
	const struct diff_table *table;
	const struct diff_row *row;
	size_t side;
	char text[FIGURE_SIZE];
};

#define PUT(figure, ...) snprintf((figure)->text, FIGURE_SIZE, __VA_ARGS__)

struct column_kind {
	const char *heading;
	size_t width;
	void (*fill)(struct diff_figure *figure);
	bool is_coloured;
};

/* Where a column's cells come from: a figure of one side, or a sort key. */
struct diff_column {
	const struct column_kind *kind; /* NULL for a key */
	size_t position;		/* of the side, or of the key */
};

struct diff_layout {
	const struct diff_style *style;
	const struct diff_table *table;
	VEC(struct diff_column) columns;
	struct output_table text;
	struct arena arena;
};

static void layout_release(struct diff_layout *layout)
{
	vec_release(&layout->columns);
	output_table_release(&layout->text);
	arena_release(&layout->arena);
}

static struct diff_count before_of(const struct diff_figure *figure)
{
	return figure->row->counts[0];
}

static struct diff_count after_of(const struct diff_figure *figure)
{
	return figure->row->counts[figure->side];
}

static void fill_baseline(struct diff_figure *figure)
{
	if (before_of(figure).samples)
		PUT(figure, figure->style->separator ? "%.2f" : "%.2f%%",
		    diff_share(figure->table, figure->row, 0));
}

static void fill_period(struct diff_figure *figure)
{
	PUT(figure, "%" PRIu64, after_of(figure).period);
}

static void fill_value(struct diff_figure *figure)
{
	const struct diff_rule *rule = &figure->style->rule;
	long double value = diff_value(rule, figure->table, figure->row, figure->side);

	if (isnan(value))
		PUT(figure, "N/A");
	else if (rule->method == DIFF_RATIO)
		PUT(figure, "%*.6Lf", NUMBER_WIDTH, value);
	else if (rule->method == DIFF_WEIGHTED)
		PUT(figure, "%*.0Lf", NUMBER_WIDTH, value);
	else
		PUT(figure, "%+.2Lf%%", value);
}

static void fill_formula(struct diff_figure *figure)
{
	const struct diff_rule *rule = &figure->style->rule;
	const struct diff_total *totals = figure->table->totals;
	uint64_t before = before_of(figure).period, after = after_of(figure).period;

	if (rule->method == DIFF_RATIO)
		PUT(figure, "%" PRIu64 " / %" PRIu64, after, before);
	else if (rule->method == DIFF_WEIGHTED)
		PUT(figure, "(%" PRIu64 " * %" PRId64 ") - (%" PRIu64 " * %" PRId64 ")", after,
		    rule->weights[1], before, rule->weights[0]);
	else
		PUT(figure, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")",
		    after, totals[figure->side].count.period, before, totals[0].count.period);
}

static void fill_change(struct diff_figure *figure)
{
	uint64_t before = before_of(figure).period, after = after_of(figure).period;
	uint64_t size = after < before ? before - after : after - before;
	char sign = after < before ? '-' : '+';

	/* Output with a separator is for programs. */
	if (figure->table->is_time && !figure->style->separator)
		PUT(figure, "%c%s", sign, duration_text(size, "").text);
	else
		PUT(figure, "%c%" PRIu64, sign, size);
}

static void fill_growth(struct diff_figure *figure)
{
	double before = (double)before_of(figure).period, after = (double)after_of(figure).period;

	if (!before_of(figure).samples)
		PUT(figure, "new");
	else if (!after_of(figure).samples)
		PUT(figure, "gone");
	else if (before)
		PUT(figure, "%+.1f%%", 100 * (after - before) / before);
}

static struct diff_noise noise_of(const struct diff_figure *figure)
{
	return diff_noise_of(figure->table, figure->side, before_of(figure), after_of(figure));
}

static void fill_noise(struct diff_figure *figure)
{
	struct diff_noise noise = noise_of(figure);

	if (noise.explains_count)
		PUT(figure, noise.explains_share ? "~" : "~count");
	else if (noise.explains_share)
		PUT(figure, "~share");
}

static const struct column_kind
	baseline_column = { .heading = "Baseline", .fill = fill_baseline },
	base_period_column = { .heading = "Base period",
			       .width = NUMBER_WIDTH,
			       .fill = fill_period },
	formula_column = { .heading = "Formula", .width = FORMULA_WIDTH, .fill = fill_formula },
	period_column = { .heading = "Period", .width = NUMBER_WIDTH, .fill = fill_period },
	change_column = { .heading = "Change", .fill = fill_change, .is_coloured = true },
	growth_column = { .heading = "Change %", .fill = fill_growth, .is_coloured = true },
	noise_column = { .heading = "Noise", .fill = fill_noise };

static const struct column_kind value_columns[] = {
	[DIFF_DELTA_ABS] = { .heading = "Delta Abs", .fill = fill_value },
	[DIFF_DELTA] = { .heading = "Delta", .width = sizeof("+10.00%") - 1, .fill = fill_value },
	[DIFF_RATIO] = { .heading = "Ratio", .width = NUMBER_WIDTH, .fill = fill_value },
	[DIFF_WEIGHTED] = { .heading = "Weighted diff", .width = NUMBER_WIDTH, .fill = fill_value },
};

static struct perch_error *add_figure(struct diff_layout *layout, bool is_wanted,
				      const struct column_kind *kind, size_t side)
{
	struct table_column column = { .heading = kind->heading, .least_width = kind->width };

	if (!is_wanted)
		return NULL;
	if (layout->table->side_count > 2)
		column.heading = NEED(arena_printf(&layout->arena, "%s/%zu", kind->heading, side));
	output_table_add_columns(&layout->text, &column, 1);
	return vec_push(&layout->columns, (struct diff_column){ .kind = kind, .position = side });
}

/* As in a report, a thread name or a binary that a filter fixes has no column. */
static bool shows_key(const struct report *report, const struct key *key)
{
	return key->needs_symbols || !report_fixed_value(report, key);
}

/* If that would leave no key, the last one stays. */
static struct perch_error *add_keys(struct diff_layout *layout, const struct report *report)
{
	const struct diff_style *style = layout->style;
	struct key_list keys = layout->table->keys;
	size_t last = keys.count - 1;

	for (size_t i = 0; i < keys.count; i++)
		last = shows_key(report, keys.keys[i]) ? i : last;
	for (size_t i = 0; i < keys.count; i++) {
		const struct key *key = keys.keys[i];
		struct table_column column = { .heading = key->heading,
					       .aligns_left = !key->aligns_right,
					       .least_width = key->least_width };

		if (i != last && !shows_key(report, key))
			continue;
		if (i == last && style->with_changes && !style->separator)
			column.most_width = WIDEST_LAST_KEY;
		layout->text.pads_last_cell = !style->with_changes && !key->is_ragged;
		output_table_add_columns(&layout->text, &column, 1);
		TRY(vec_push(&layout->columns, (struct diff_column){ .position = i }));
	}
	return NULL;
}

static struct perch_error *add_figures(struct diff_layout *layout)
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
static struct perch_error *add_changes(struct diff_layout *layout)
{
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
	struct diff_figure figure = { .row = &row, .side = 1 };

	output_printf(out, "%" PRIu64 " in %" PRIu64 " samples", after_of(&figure).period,
		      after_of(&figure).samples);
	if (!side)
		return;
	fill_growth(&figure);
	bool is_noise =
		diff_noise_of(table, side, before_of(&figure), after_of(&figure)).explains_count;

	output_printf(out, " (%s%s)", figure.text, is_noise ? ", within noise" : "");
}

static void print_totals(struct output *out, const struct diff_table *table,
			 const struct diff_side *sides)
{
	bool is_sampled = false;

	for (size_t i = 0; i < table->side_count; i++) {
		if (!table->totals[i].has_event)
			continue;
		output_masked(out, "# Event count of %s: ", sides[i].path);
		print_total(out, table, i);
		output_char(out, '\n');
		is_sampled |= table->totals[i].grain != 0;
	}
	for (size_t i = 0; table->is_time && i < table->side_count; i++)
		if (table->totals[i].has_event)
			output_line(out, "# Time of %s: %s", sides[i].path,
				    duration_text(table->totals[i].count.period, " ").text);
	output_text(out,
		    is_sampled ? "# Noise: ~ where sampling could explain the change in count, "
				 "in share or both (95% level).\n#\n"
			       : "# Noise: none from sampling, as every event was recorded.\n#\n");
}

static void print_title(struct output *out, const struct diff_layout *layout,
			const struct diff_side *sides)
{
	output_line(out, "# Event '%s'", layout->table->event_name);
	output_text(out, "#\n");
	if (layout->style->lists_files) {
		output_text(out, "# Data files:\n");
		for (size_t i = 0; i < layout->table->side_count; i++)
			output_line(out, "#  [%zu] %s %s", i, sides[i].path, i ? "" : "(Baseline)");
		output_text(out, "#\n");
	}
	if (layout->style->with_changes)
		print_totals(out, layout->table, sides);
}

/* Red for more, and green for less. */
static const char *colour_of(const struct diff_figure *figure)
{
	if (!figure->style->in_colour || !*figure->text ||
	    after_of(figure).period == before_of(figure).period || noise_of(figure).explains_count)
		return NULL;
	return after_of(figure).period > before_of(figure).period ? "\033[31m" : "\033[32m";
}

/* A figure of a side that has nothing to compare is blank. */
static void add_cell(struct diff_layout *layout, const struct diff_column *column,
		     const struct diff_row *row)
{
	if (!column->kind) {
		output_table_name(&layout->text, row->texts[column->position]);
		return;
	}
	struct diff_figure figure = {
		.style = layout->style, .table = layout->table, .row = row, .side = column->position
	};

	if (!figure.side || (layout->table->totals[figure.side].has_event &&
			     (before_of(&figure).samples || after_of(&figure).samples)))
		column->kind->fill(&figure);
	output_table_figure(&layout->text, "%s", figure.text);
	if (column->kind->is_coloured)
		output_table_colour(&layout->text, colour_of(&figure));
}

struct perch_error *diff_print(struct output *out, const struct diff_table *table,
			       const struct diff_side *sides, const struct diff_style *style)
{
	AUTO(layout_release)
	struct diff_layout layout = {
		.style = style,
		.table = table,
		.text = { .hides_headings = style->is_bare,
			  .has_rule = true,
			  .separator = style->separator },
	};

	TRY(add_figures(&layout));
	TRY(add_keys(&layout, &sides->report));
	if (style->with_changes)
		TRY(add_changes(&layout));
	vec_for_each(row, &table->rows)
		vec_for_each(column, &layout.columns)
			add_cell(&layout, column, row);
	if (!style->is_bare)
		print_title(out, &layout, sides);
	output_table_print(out, &layout.text);
	return NULL;
}
