/* Counts as aligned text, in perf's layout. */
#include <math.h>
#include <stdio.h>

#include "output/counts_row.h"

enum {
	TIME_WIDTH = 16,
	VALUE_WIDTH = 18,
	NAME_WIDTH = 32,
	CGROUP_WIDTH = 16,
	METRIC_WIDTH = 38,
	METRIC_COLUMN_WIDTH = 20,
	THREAD_NAME_WIDTH = 16,
	LONGEST_BAR = 20,
};

static const int label_widths[SCOPE_COUNT] = {
	[SCOPE_CPU] = 6,  [SCOPE_CORE] = 18,  [SCOPE_CACHE] = 22, [SCOPE_CLUSTER] = 20,
	[SCOPE_DIE] = 12, [SCOPE_SOCKET] = 6, [SCOPE_NODE] = 6,
};

static void print_padded(struct output *out, const char *name, int width)
{
	output_name(out, name, width);
	output_char(out, ' ');
}

static void print_prefix(const struct counts_page *page, const struct counts_row *row)
{
	enum bucket_scope scope = row->bucket->scope;
	char label[BUCKET_LABEL_SIZE];

	if (*page->time)
		print_padded(page->out, page->time, TIME_WIDTH);
	if (scope == SCOPE_THREAD)
		output_masked(page->out, "%*s-%-7d ", THREAD_NAME_WIDTH, row->bucket->thread,
			      row->bucket->ids[0]);
	else if (scope != SCOPE_GLOBAL)
		print_padded(page->out, bucket_id_label(row->bucket, label), -label_widths[scope]);
	if (scope_joins_cpus(page->scope))
		output_printf(page->out, "%4zu ", row->meter_count);
}

static void print_count(const struct counts_page *page, const struct counts_row *row)
{
	if (row->absence)
		print_padded(page->out, row->absence, VALUE_WIDTH);
	else
		output_printf(page->out, page->style->big_numbers ? "%'*.*f " : "%*.*f ",
			      VALUE_WIDTH, row->decimals, row->value);
	print_padded(page->out, row->series->event->unit, -page->unit_width);
	output_name(page->out, row->series->name, -NAME_WIDTH);
	if (page->has_cgroups)
		output_masked(page->out, " %-*s", CGROUP_WIDTH, row->cgroup);
}

static int decimals_that_fit(double value)
{
	return value < 1e4 ? 3 : value < 1e6 ? 1 : 0;
}

static void print_row(const struct counts_page *page, const struct counts_row *row)
{
	struct output *out = page->out;
	const struct metric_text *metric = &row->metric;
	int metric_width = METRIC_WIDTH - (int)strlen(" # 1234.678 ");

	print_prefix(page, row);
	if (row->series)
		print_count(page, row);
	else
		output_repeat(out, ' ',
			      VALUE_WIDTH + 1 + page->unit_width + 1 + NAME_WIDTH +
				      (page->has_cgroups ? 1 + CGROUP_WIDTH : 0));
	if (isnan(metric->value))
		output_repeat(out, ' ', METRIC_WIDTH);
	else
		output_masked(out, " # %8.*f %-*s", decimals_that_fit(metric->value), metric->value,
			      metric_width, metric->unit);
	if (row->series && page->has_spread && row->sum->spread && !row->absence)
		output_printf(out, "  ( +-%6.2f%% )", 100 * row->sum->spread);
	if (row->series && row->percent_running < 100)
		output_printf(out, "  (%.2f%%)", row->percent_running);
	output_char(out, '\n');
}

static int column_width(const struct metric_column *column)
{
	return MAX(METRIC_COLUMN_WIDTH, (int)strlen(column->label));
}

static void print_heading(const struct counts_page *page, const struct metric_column *columns,
			  size_t count)
{
	struct output *out = page->out;

	if (*page->time)
		output_printf(out, "#%*s ", TIME_WIDTH - 1, "time");
	if (page->scope == SCOPE_THREAD)
		output_printf(out, "%*s-%-7s ", THREAD_NAME_WIDTH, "comm", "pid");
	else if (page->scope != SCOPE_GLOBAL)
		print_padded(out, scope_name(page->scope), -label_widths[page->scope]);
	if (scope_joins_cpus(page->scope))
		output_text(out, "ctrs ");
	if (!columns)
		output_printf(out, "%*s %*s events", VALUE_WIDTH, "counts", page->unit_width,
			      "unit");
	else if (page->has_cgroups)
		print_padded(out, "cgroup", -CGROUP_WIDTH);
	for (size_t i = 0; columns && i < count; i++)
		print_padded(out, columns[i].label, column_width(&columns[i]));
	output_char(out, '\n');
}

static void print_metrics(const struct counts_page *page, const struct counts_row *row,
			  const struct metric_column *columns, size_t count)
{
	print_prefix(page, row);
	if (page->has_cgroups)
		print_padded(page->out, row->cgroup, -CGROUP_WIDTH);
	for (size_t i = 0; i < count; i++) {
		if (isnan(columns[i].value))
			print_padded(page->out, "", column_width(&columns[i]));
		else
			output_printf(page->out, "%*.3f ", column_width(&columns[i]),
				      columns[i].value);
	}
	output_char(page->out, '\n');
}

const struct counts_printer counts_text_printer = { .row = print_row,
						    .heading = print_heading,
						    .metrics = print_metrics };

void counts_text_title(const struct counts_page *page, const struct counts_run *run,
		       size_t run_count)
{
	output_text(page->out, "\n Performance counter stats for ");
	output_name(page->out, run->target, 0);
	if (run->is_repeated)
		output_printf(page->out, " (%zu runs)", run_count);
	output_text(page->out, ":\n\n");
}

static double seconds(double ns)
{
	return ns / NS_PER_SEC;
}

/* A run's bar grows by one mark for each 5% that it is from the mean. */
static void print_table(struct output *out, const uint64_t *runs_ns,
			const struct statistic *elapsed)
{
	output_text(out, "       # Table of individual measurements:\n");
	for (size_t i = 0; i < elapsed->count; i++) {
		double distance = (double)runs_ns[i] - elapsed->mean;
		double marks = runs_ns[i] ? 20 * fabs(distance) / (double)runs_ns[i] : 0;

		output_printf(out, "%18.9f (%+.9f) ", seconds(runs_ns[i]), seconds(distance));
		output_repeat(out, '#', 1 + (int)MIN(marks, LONGEST_BAR));
		output_char(out, '\n');
	}
	output_text(out, "\n       # Final result:\n");
}

void counts_text_times(const struct counts_page *page, const struct counts_run *run,
		       const struct statistic *elapsed)
{
	struct output *out = page->out;
	double error = statistic_error(elapsed);

	output_char(out, '\n');
	if (run->table_ns)
		print_table(out, run->table_ns, elapsed);
	output_printf(out, "%18.9f", seconds(elapsed->mean));
	if (run->is_repeated)
		output_printf(out, " +- %.9f seconds time elapsed  ( +-%6.2f%% )\n\n",
			      seconds(error), error ? 100 * error / elapsed->mean : 0);
	else
		output_text(out, " seconds time elapsed\n\n");
	if (run->has_cpu_time && !run->is_repeated)
		output_printf(out, "%18.9f seconds user\n%18.9f seconds sys\n\n\n",
			      seconds(run->user_ns), seconds(run->system_ns));
}
