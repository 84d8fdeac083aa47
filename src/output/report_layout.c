#include "output/report_layout.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "output/percent.h"

enum {
	SHARE_WIDTH = 8,
	COUNT_WIDTH = 12,
	METRIC_WIDTH = 12,
	LEVEL_INDENT = 3
};

static const char gap[] = "  ";

static const char *only_name(const struct report *report, const struct key *key)
{
	const struct filter *filter = report->options.filter;
	const struct name_list *list = NULL;

	if (filter && text_equals(key->name, "comm"))
		list = &filter->comms;
	else if (filter && text_equals(key->name, "dso"))
		list = &filter->dsos;
	else if (filter && text_equals(key->name, "symbol"))
		list = &filter->symbols;
	return list && list->names.strings.count == 1 ? list->names.strings.items[0] : NULL;
}

const char *report_fixed_value(const struct report *report, const struct key *key)
{
	/* A filter tests only the sampled ip, so with --children its callers add other values. */
	if (key->basis == KEY_OF_SITE && report->columns.has_children)
		return NULL;
	return only_name(report, key);
}

static bool leaves_a_key(const struct report *report)
{
	vec_for_each(key, &report->columns.keys)
		if (!report_fixed_value(report, *key))
			return true;
	return false;
}

static struct report_column key_column(const struct key *key, const struct rows *rows)
{
	struct report_column column = { .heading = key->heading,
					.width = MAX(strlen(key->heading), key->least_width),
					.key = key,
					.position = rows_key_position(rows, key) };

	vec_for_each(row, &rows->all)
		column.width = MAX(column.width, row->values[column.position]->length);
	return column;
}

static size_t figure_width(const struct figure *figure)
{
	return figure->kind == FIGURE_SUM ? COUNT_WIDTH : SHARE_WIDTH;
}

static struct report_column figure_column(const struct report_layout *layout,
					  const struct figure *figure)
{
	bool is_self = figure->kind == FIGURE_SHARE && figure->measure == MEASURE_SELF;
	const char *heading =
		is_self && layout->report->columns.has_children ? "Self" : figure->heading;

	return (struct report_column){ .heading = heading,
				       .width = MAX(figure_width(figure) * layout->totals.count,
						    strlen(heading)),
				       .figure = figure };
}

static struct perch_error *add_metrics(struct report_layout *layout)
{
	vec_for_each(metric, &layout->report->metrics.all)
		TRY(vec_push(
			&layout->columns,
			(struct report_column){ .heading = metric->heading,
						.width = MAX(strlen(metric->heading), METRIC_WIDTH),
						.metric = metric }));
	return NULL;
}

/* Metrics come after the figures that lead. In a hierarchy, all figures lead. */
static struct perch_error *add_columns(struct report_layout *layout, const struct rows *rows)
{
	const struct report *report = layout->report;
	const struct column *shown = report->columns.shown.items;
	size_t count = report->columns.shown.count;
	bool hides_fixed = leaves_a_key(report) && !layout->level_count;
	size_t first_key = 0;

	while (first_key < count && !shown[first_key].key)
		first_key++;
	for (size_t i = 0; i < (layout->level_count ? count : first_key); i++)
		if (shown[i].figure)
			TRY(vec_push(&layout->columns, figure_column(layout, shown[i].figure)));
	TRY(add_metrics(layout));
	for (size_t i = first_key; i < count; i++) {
		if (shown[i].figure && !layout->level_count)
			TRY(vec_push(&layout->columns, figure_column(layout, shown[i].figure)));
		else if (shown[i].key && rows_key_position(rows, shown[i].key) >= 0 &&
			 !(hides_fixed && report_fixed_value(report, shown[i].key)))
			TRY(vec_push(&layout->columns, key_column(shown[i].key, rows)));
	}
	return NULL;
}

struct perch_error *report_layout_init(struct report_layout *layout, const struct report *report,
				       const struct report_style *style, const struct rows *rows)
{
	*layout = (struct report_layout){ .report = report, .style = style };
	layout->level_count = style->is_hierarchy ? rows->options.keys.count : 0;
	for (size_t i = 0; i < rows->options.event_count; i++)
		TRY(vec_push(&layout->totals, report_total(report, rows, i)));
	TRY(add_columns(layout, rows));
	for (size_t i = 0; i < MIN(style->width_count, layout->columns.count); i++) {
		struct report_column *column = &layout->columns.items[i];

		if (style->widths[i])
			column->width = MAX(style->widths[i], column->key ? 0 : column->width);
	}
	return NULL;
}

void report_layout_release(struct report_layout *layout)
{
	vec_release(&layout->columns);
	vec_release(&layout->totals);
}

bool report_row_is_large(const struct report_layout *layout, const struct row *row)
{
	size_t event = layout->report->options.sort_event;

	event = event < layout->totals.count ? event : 0;
	const struct histogram_total *total = &layout->totals.items[event];
	const uint64_t *of = row->totals[event].of;
	double limit = layout->style->percent_limit;

	return percent_of(of[MEASURE_CHILDREN], total->period) >= limit ||
	       (columns_show_latency(&layout->report->columns) &&
		percent_of(of[MEASURE_CHILDREN_LATENCY], total->latency) >= limit);
}

static void hide_separator(char *text, size_t length, const char *separator)
{
	size_t size = text_utf8_length(separator, strlen(separator)) ?: 1;

	for (char *at = text; (at = memmem(at, text + length - at, separator, size));)
		memset(at, '.', size);
}

/* Cut to at most @width bytes, between characters. Gives the length. */
static size_t print_cut(struct output *out, const char *text, size_t length, size_t width,
			const char *separator)
{
	if (length > width)
		for (length = width; length && (text[length] & 0xc0) == 0x80;)
			length--;
	char *room = output_reserve(out, length);

	if (!room)
		return 0;
	text_mask_controls(memcpy(room, text, length), length);
	if (separator)
		hide_separator(room, length, separator);
	out->size += length;
	return length;
}

static const char *between(const struct report_layout *layout)
{
	return layout->style->separator ?: gap;
}

static size_t hierarchy_indent(const struct report_layout *layout)
{
	return layout->level_count ? (layout->level_count - 1) * LEVEL_INDENT : 0;
}

static void print_rule(struct output *out, const struct report_layout *layout)
{
	size_t figures = hierarchy_indent(layout), keys = 0, headings = 0;

	output_text(out, "# ");
	vec_for_each(column, &layout->columns) {
		bool is_first = column == layout->columns.items;

		if (!layout->level_count) {
			output_text(out, is_first ? "" : gap);
			output_repeat(out, '.', column->width);
		} else if (column->key) {
			keys = MAX(keys, column->position * LEVEL_INDENT + column->width);
			headings +=
				strlen(column->heading) + (column->position ? strlen(" / ") : 0);
		} else {
			figures += column->width + (is_first ? 0 : strlen(gap));
		}
	}
	if (layout->level_count) {
		output_repeat(out, '.', figures);
		output_text(out, gap);
		output_repeat(out, '.', MAX(keys, headings));
	}
	output_text(out, "\n#\n");
}

void report_print_headings(struct output *out, const struct report_layout *layout)
{
	output_text(out, "# ");
	output_repeat(out, ' ', layout->style->separator ? 0 : hierarchy_indent(layout));
	vec_for_each(column, &layout->columns) {
		const char *heading = column->heading;
		bool is_level = layout->level_count && column->key;

		if (column != layout->columns.items)
			output_text(out, is_level && column->position ? " / " : between(layout));
		if (is_level)
			output_name(out, heading + strspn(heading, " "), 0);
		else if (!column->key || column->key->aligns_right)
			output_name(out, heading, column->width);
		else
			output_repeat(out, ' ',
				      column->width - print_cut(out, heading, strlen(heading),
								column->width, NULL));
	}
	output_char(out, '\n');
	if (!layout->style->separator)
		print_rule(out, layout);
}

static size_t digits_of(uint64_t number)
{
	size_t digits = 1;

	while (number /= 10)
		digits++;
	return digits;
}

/* These four give the width that they used, in characters. */
static size_t print_number(struct output *out, const struct report_layout *layout,
			   const struct figure *figure, const struct row *row, size_t event)
{
	int width = layout->style->separator ? 1 : figure_width(figure) - 1;
	const struct histogram_total *total = &layout->totals.items[event];
	uint64_t value = row->totals[event].of[figure->measure];
	char average[32];

	switch (figure->kind) {
	case FIGURE_SUM:
		output_decimal(out, value, width, ' ');
		return MAX((size_t)width, digits_of(value));
	case FIGURE_AVERAGE:
		snprintf(average, sizeof(average), "%*.1f", width,
			 row_average(&row->totals[event], figure->measure));
		output_text(out, average);
		return strlen(average);
	default:
		return percent_print(out,
				     percent_of(value, figure->kind == FIGURE_SHARE
							       ? total->period
							       : total->latency),
				     width - 1, layout->style->in_colour);
	}
}

static size_t print_figure(struct output *out, const struct report_layout *layout,
			   const struct report_column *column, const struct row *row)
{
	const struct figure *figure = column->figure;
	size_t each = layout->style->separator ? 0 : figure_width(figure);
	size_t used = each ? column->width - each * layout->totals.count : 0;

	output_repeat(out, ' ', used);
	for (size_t i = 0; i < layout->totals.count; i++) {
		output_char(out, ' ');
		used += 1 + print_number(out, layout, figure, row, i);
	}
	return used;
}

static size_t print_metric(struct output *out, const struct report_layout *layout,
			   const struct report_column *column, const struct report_line *line)
{
	struct row_estimate estimate =
		row_metric_value(&layout->report->metrics, column->metric, line->rows, line->row);
	double size = fabs(estimate.value);
	char text[32] = "- ";

	if (isfinite(size))
		snprintf(text, sizeof(text),
			 size >= 1e15 || (size && size < 0.01) ? "%.3e%c" : "%.3f%c",
			 estimate.value, estimate.is_rough ? '*' : ' ');
	output_name(out, text, column->width);
	return column->width;
}

static size_t print_value(struct output *out, const struct report_layout *layout,
			  const struct report_column *column, const struct row *row)
{
	const struct key_value *value = row->values[column->position];

	if (column->key->is_summed) {
		uint64_t sum = value->identity.number * row->totals[0].of[MEASURE_SAMPLES];

		output_decimal(out, sum, 0, ' ');
		return digits_of(sum);
	}
	size_t pad = column->key->aligns_right && !layout->level_count
			     ? column->width - MIN(column->width, value->length)
			     : 0;

	output_repeat(out, ' ', pad);
	return pad +
	       print_cut(out, value->text, value->length, column->width, layout->style->separator);
}

void report_print_line(struct output *out, const struct report_layout *layout,
		       const struct report_line *line)
{
	size_t level = layout->level_count ? line->rows->options.keys.count - 1 : 0;
	const char *separator = layout->style->separator;
	size_t padding = level * LEVEL_INDENT;
	bool is_ragged = true;

	vec_for_each(column, &layout->columns) {
		size_t used;

		if (layout->level_count && column->key && column->position != level)
			continue;
		if (column->key && !separator)
			padding += hierarchy_indent(layout);
		output_repeat(out, ' ', padding);
		if (!separator || column != layout->columns.items)
			output_text(out, between(layout));
		if (column->key)
			used = print_value(out, layout, column, line->row);
		else if (column->figure)
			used = print_figure(out, layout, column, line->row);
		else
			used = print_metric(out, layout, column, line);
		padding = column->width - MIN(used, column->width);
		is_ragged = !column->key || column->key->is_ragged;
	}
	output_repeat(out, ' ', is_ragged ? 0 : padding);
	output_char(out, '\n');
}
