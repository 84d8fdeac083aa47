#include "output/top_text.h"

#include <inttypes.h>

#include "output/report_body.h"

static void print_warning(void *out, const struct journal_entry *entry)
{
	if (entry->level == NOTE_WARNING)
		output_line(out, "# Warning: %s", entry->text);
}

static void keep_within(struct rows *rows, const struct row_limits *limits)
{
	size_t kept = 0;

	vec_for_each(row, &rows->all)
		if (row->totals[0].of[MEASURE_SAMPLES] >= limits->least_samples &&
		    (!limits->most_rows || kept < limits->most_rows))
			rows->all.items[kept++] = *row;
	rows->all.count = kept;
}

static struct perch_error *print_table(struct output *out, const struct report *report,
				       const struct report_table *table,
				       const struct report_style *style,
				       const struct row_limits *limits)
{
	struct rows_options options = report_rows_options(report, table);
	AUTO(rows_release) struct rows rows = {};
	AUTO(report_layout_release) struct report_layout layout = {};

	TRY(report_rows(report, &options, &rows));
	keep_within(&rows, limits);
	TRY(report_layout_init(&layout, report, style, &rows));
	for (size_t i = 0; i < table->event_count; i++)
		output_line(out,
			    "# Samples: %" PRIu64 " of event '%s', event count (approx.): %" PRIu64,
			    layout.totals.items[i].samples, table->events[i]->name,
			    layout.totals.items[i].period);
	for (size_t i = 0; i < table->event_count; i++)
		report_print_time(out, report, table->events[i], layout.totals.items[i].period);
	report_print_fixed_values(out, report);
	report_print_headings(out, &layout);
	TRY(report_print_body(out, &layout, &rows));
	output_char(out, '\n');
	return NULL;
}

struct perch_error *top_print(struct output *out, struct top *top, const struct report_style *style,
			      const struct row_limits *limits)
{
	journal_visit(top->options.journal, print_warning, out);
	vec_for_each(table, &top->report->tables)
		TRY(print_table(out, top->report, table, style, limits));
	return NULL;
}
