#include "output/report_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "data/event_features.h"
#include "machine/health.h"
#include "output/duration.h"
#include "output/report_body.h"

void report_print_fixed_values(struct output *out, const struct report *report)
{
	vec_for_each(key, &report->columns.keys) {
		const char *value = report_fixed_value(report, *key);

		if (value)
			output_line(out, "# %s: %s", (*key)->name, value);
	}
}

static void print_preamble(struct output *out, const struct report *report,
			   const struct report_style *style)
{
	if (!style->has_header)
		output_text(out, "# Add --header to see where and how this was recorded.\n#\n");
	report_print_fixed_values(out, report);
	output_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
		      health_lost_samples(report->scope.machine));
}

void report_print_events(struct output *out, const struct report_table *table)
{
	const char *group = table->leader ? table->leader->group_name : NULL;
	bool is_group = table->leader && table->event_count > 1;

	if (is_group)
		output_masked(out, "%s { ",
			      group && !text_equals(group, UNNAMED_GROUP) ? group : "anon group");
	for (size_t i = 0; i < table->event_count; i++)
		output_masked(out, "%s%s", i ? ", " : "", table->events[i]->name);
	output_text(out, is_group ? " }" : "");
}

void report_print_time(struct output *out, const struct report *report,
		       const struct recorded_event *event, uint64_t total)
{
	if (report_counts_time(report, event))
		output_line(out, "# Time (approx.): %s of %s", duration_text(total, " ").text,
			    event->name);
}

static void print_title(struct output *out, const struct report *report,
			const struct report_style *style, const struct report_table *table,
			const struct rows *rows)
{
	struct histogram_total sum = {};
	const char *unit = " KMG";

	for (size_t i = 0; i < table->event_count; i++) {
		struct histogram_total total = report_total(report, rows, i);

		sum.period += total.period;
		sum.samples += total.samples;
	}
	for (; sum.samples > 1000 && unit[1]; unit++)
		sum.samples /= 1000;
	output_printf(out, "# Samples: %" PRIu64 "%c ", sum.samples, *unit);
	output_text(out, table->event_count > 1 ? "of events '" : "of event '");
	report_print_events(out, table);
	output_char(out, '\'');
	if (style->time_range)
		output_masked(out, " (time slices: %s)", style->time_range);
	if (report->options.by_weight)
		output_printf(out, "\n# Total weight : %" PRIu64 "\n# Sort order   : %s\n",
			      sum.period,
			      report->options.columns.sort ?: report->options.columns.default_sort);
	else
		output_printf(out, "\n# Event count (approx.): %" PRIu64 "\n", sum.period);
	for (size_t i = 0; i < table->event_count; i++)
		report_print_time(out, report, table->events[i],
				  report_total(report, rows, i).period);
	if (report->metrics.all.count)
		output_printf(out, "# A metric marked * rests on fewer than %d samples.\n",
			      METRIC_ENOUGH_SAMPLES);
	output_text(out, "#\n");
}

static struct perch_error *print_table(struct output *out, const struct report *report,
				       const struct report_style *style,
				       const struct report_table *table)
{
	struct rows_options options = report_rows_options(report, table);
	AUTO(rows_release) struct rows rows = {};
	AUTO(report_layout_release) struct report_layout layout = {};

	TRY(report_rows(report, &options, &rows));
	TRY(report_layout_init(&layout, report, style, &rows));
	if (!style->is_bare) {
		print_title(out, report, style, table, &rows);
		report_print_headings(out, &layout);
	}
	TRY(report_print_body(out, &layout, &rows));
	output_text(out, "\n\n");
	return NULL;
}

struct perch_error *report_print(struct output *out, const struct report *report,
				 const struct report_style *style)
{
	if (!style->is_bare)
		print_preamble(out, report, style);
	vec_for_each(table, &report->tables)
		TRY(print_table(out, report, style, table));
	if (!style->is_bare && report->tables.count)
		output_text(out,
			    "#\n# (Tip: --sort chooses the rows, and -g the call graphs)\n#\n");
	return NULL;
}
