/* Counts as CSV and JSON: the same fields in the same order. docs/stat.md promises them. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "output/counts_row.h"
#include "output/json.h"

enum {
	METRIC_DECIMALS = 3,
	NUMBER_SIZE = DBL_MAX_10_EXP + 32
};

/* A line of CSV (-x), or one JSON object (-j). Only JSON shows the keys. */
struct fields {
	struct output *out;
	const char *separator; /* NULL for JSON */
	size_t count;	       /* of the CSV fields so far */
	struct json json;
};

static struct fields start_line(const struct counts_page *page)
{
	struct fields line = { .out = page->out,
			       .json = { .out = page->out, .spacing = JSON_AS_PERF_STAT } };

	if (page->style->format == COUNTS_CSV)
		line.separator = page->style->separator;
	else
		json_begin_object(&line.json, NULL);
	return line;
}

static void print_csv(struct fields *line, const char *text)
{
	AUTO(output_release) struct output masked = output_to(OUTPUT_TO_MEMORY);
	size_t separator_size = strlen(line->separator);

	output_name(&masked, text, 0);
	line->out->os_code = line->out->os_code ?: masked.os_code;
	bool is_quoted =
		masked.size && (*masked.data == '"' ||
				memmem(masked.data, masked.size, line->separator, separator_size));

	output_text(line->out, line->count++ ? line->separator : "");
	output_repeat(line->out, '"', is_quoted);
	for (size_t i = 0; i < masked.size; i++)
		output_repeat(line->out, masked.data[i],
			      is_quoted && masked.data[i] == '"' ? 2 : 1);
	output_repeat(line->out, '"', is_quoted);
}

/* In CSV, a field is quoted only if it holds the separator, or starts with a quote. */
static void field_text(struct fields *line, const char *key, const char *text)
{
	if (line->separator)
		print_csv(line, text);
	else
		json_put_string(&line->json, key, text);
}

/* Not quoted in JSON. */
PRINTF(3, 4) static void field_bare(struct fields *line, const char *key, const char *format, ...)
{
	char text[NUMBER_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (line->separator)
		print_csv(line, text);
	else
		json_put_raw(&line->json, key, text);
}

/* A number that JSON gets as a string with six decimals. */
static void field_number(struct fields *line, const char *key, double value, int csv_decimals)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "%.*f", line->separator ? csv_decimals : 6, value);
	field_text(line, key, text);
}

/* Empty in CSV, and left out of JSON. */
static void field_absent(struct fields *line)
{
	if (line->separator)
		print_csv(line, "");
}

static void end_line(struct fields *line)
{
	if (!line->separator)
		json_end_object(&line->json);
	output_char(line->out, '\n');
}

static void print_prefix(struct fields *line, const struct counts_page *page,
			 const struct counts_row *row)
{
	enum bucket_scope scope = row->bucket->scope;
	char buffer[BUCKET_LABEL_SIZE];
	const char *label = bucket_id_label(row->bucket, buffer);

	if (*page->time)
		field_bare(line, "interval", "%s", page->time);
	else if ((page->is_summary || page->style->is_summary) && line->separator &&
		 !page->style->no_csv_summary)
		field_text(line, NULL, "summary");
	if (scope != SCOPE_GLOBAL)
		field_text(line, scope_name(scope),
			   scope == SCOPE_CPU && !line->separator ? text_after(label, "CPU")
								  : label);
	if (scope_joins_cpus(page->scope))
		field_bare(line, "counters", "%zu", row->meter_count);
}

static void print_count(struct fields *line, const struct counts_page *page,
			const struct counts_row *row)
{
	if (row->absence)
		field_text(line, "counter-value", row->absence);
	else
		field_number(line, "counter-value", row->value, row->decimals);
	field_text(line, "unit", row->series->event->unit);
	field_text(line, "event", row->series->name);
	if (page->has_cgroups)
		field_text(line, "cgroup", row->cgroup);
	if (page->has_spread)
		field_bare(line, "variance", "%.2f%s", 100 * row->sum->spread,
			   line->separator ? "%" : "");
	field_bare(line, "event-runtime", "%.0f", row->sum->running_ns);
	field_bare(line, "pcnt-running", "%.2f", row->percent_running);
}

/* Keeps a further metric in the columns of the first. */
static void skip_count(struct fields *line, const struct counts_page *page,
		       const struct counts_row *row)
{
	for (int i = 0; i < 3; i++)
		field_absent(line);
	if (page->has_cgroups)
		field_text(line, "cgroup", row->cgroup);
	for (int i = 0; i < 2 + page->has_spread; i++)
		field_absent(line);
}

static void print_row(const struct counts_page *page, const struct counts_row *row)
{
	struct fields line = start_line(page);

	print_prefix(&line, page, row);
	if (row->series)
		print_count(&line, page, row);
	else
		skip_count(&line, page, row);
	if (isnan(row->metric.value)) {
		field_absent(&line);
		field_absent(&line);
	} else {
		field_number(&line, "metric-value", row->metric.value, METRIC_DECIMALS);
		field_text(&line, "metric-unit", row->metric.unit);
	}
	end_line(&line);
}

static void print_heading(const struct counts_page *page, const struct metric_column *columns,
			  size_t count)
{
	if (!columns || page->style->format != COUNTS_CSV)
		return;
	struct fields line = start_line(page);

	if (*page->time)
		field_text(&line, NULL, "time");
	if (page->scope != SCOPE_GLOBAL)
		field_text(&line, NULL,
			   page->scope == SCOPE_THREAD ? "comm-pid" : scope_name(page->scope));
	if (scope_joins_cpus(page->scope))
		field_text(&line, NULL, "ctrs");
	if (page->has_cgroups)
		field_text(&line, NULL, "cgroup");
	for (size_t i = 0; i < count; i++)
		field_text(&line, NULL, columns[i].label);
	field_absent(&line);
	end_line(&line);
}

static void print_metrics(const struct counts_page *page, const struct counts_row *row,
			  const struct metric_column *columns, size_t count)
{
	struct fields line = start_line(page);

	print_prefix(&line, page, row);
	if (page->has_cgroups)
		field_text(&line, "cgroup", row->cgroup);
	for (size_t i = 0; i < count; i++) {
		if (isnan(columns[i].value))
			field_absent(&line);
		else
			field_number(&line, columns[i].label, columns[i].value, METRIC_DECIMALS);
	}
	field_absent(&line); /* perf ends these lines with the separator */
	end_line(&line);
}

const struct counts_printer counts_fields_printer = { .row = print_row,
						      .heading = print_heading,
						      .metrics = print_metrics };
