/* Turns sums into lines, in perf's order, for the printer of each format. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "view/counts_row.h"

enum {
	INTERVALS_PER_HEADING = 25
};

struct printing {
	const struct counts_view *view;
	const struct sums *sums;
	const struct counts_printer *printer;
	struct counts_page page;
	bool wants_heading;
};

static void describe_metric(const struct metric *metric, double value, struct metric_text *text)
{
	static const char *const prefixes[] = { "", "K", "M", "G" };
	const char *unit = metric->unit;
	size_t prefix = 0;

	*text = (struct metric_text){ value };
	if (!metric->is_builtin) {
		snprintf(text->unit, sizeof(text->unit), "%s%s%s", unit, *unit ? "  " : "",
			 metric->name);
		return;
	}
	for (; *unit == '/' && text->value > 1000 && prefix < COUNT_OF(prefixes) - 1; prefix++)
		text->value /= 1000;
	text->is_percentage = *unit == '%';
	snprintf(text->unit, sizeof(text->unit), "%s%s", prefixes[prefix],
		 text_after(unit, "% ") ?: unit);
}

static struct counts_row make_row(const struct bucket *bucket, const struct series *series,
				  const struct cell *cell)
{
	double scale = series->event->scale;
	struct counts_row row = {
		.place = &bucket->place,
		.meter_count = cell->meter_count,
		.cgroup = series->event->cgroup ?: "",
		.series = series,
		.cell = cell,
		.value = cell->value * scale,
		.decimals = scale == floor(scale) ? 0 : 2,
		.percent_running = cell_percent_running(cell),
		.metric.value = NAN,
	};

	if (!cell_is_counted(cell))
		row.absence =
			series->state == EVENT_UNSUPPORTED ? "<not supported>" : "<not counted>";
	return row;
}

static const struct derived *first_beside(const struct derived_set *set, size_t series)
{
	size_t low = 0, high = set->all.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (set->all.items[middle].beside < series)
			low = middle + 1;
		else
			high = middle;
	}
	return low < set->all.count ? &set->all.items[low] : NULL;
}

static void print_cell(const struct printing *p, const struct bucket *bucket, size_t series)
{
	const struct derived_set *set = p->view->metrics;
	const struct cell *cell = sums_cell(p->sums, bucket, series);

	if (!cell)
		return;
	struct counts_row row = make_row(bucket, &p->sums->series.items[series], cell);

	if (p->view->style.hide_zero && !cell->value && !cell->is_void &&
	    (cell->running_ns || !cell->enabled_ns))
		return;
	for (const struct derived *derived = first_beside(set, series);
	     derived && derived < set->all.items + set->all.count && derived->beside == series;
	     derived++) {
		double value = derived_value(set, derived, p->sums, bucket);

		if (isnan(value))
			continue;
		describe_metric(derived->metric, value, &row.metric);
		p->printer->row(&p->page, &row);
		row.series = NULL;
	}
	if (row.series)
		p->printer->row(&p->page, &row);
}

static void print_cells(const struct printing *p)
{
	const struct sums *sums = p->sums;

	if (p->wants_heading)
		p->printer->heading(&p->page, NULL, 0);
	if (scope_joins_cpus(p->page.scope)) {
		vec_for_each(bucket, &sums->buckets)
			for (size_t series = 0; series < sums->series.count; series++)
				print_cell(p, *bucket, series);
		return;
	}
	for (size_t series = 0; series < sums->series.count; series++)
		vec_for_each(bucket, &sums->buckets)
			print_cell(p, *bucket, series);
}

/* The table of --metric-only. The same metric in each cgroup shares a column. */
struct columns {
	VEC(struct metric_column) all;
	VEC(size_t) of_derived;
	VEC(const char *) cgroups;
	struct arena arena;
};

static void columns_release(struct columns *columns)
{
	vec_release(&columns->all);
	vec_release(&columns->of_derived);
	vec_release(&columns->cgroups);
	arena_release(&columns->arena);
}

static const char *cgroup_of(const struct printing *p, const struct derived *derived)
{
	return p->sums->series.items[derived->beside].event->cgroup ?: "";
}

static const char *label_of(const struct printing *p, const struct derived *derived,
			    struct arena *arena)
{
	const struct metric *metric = derived->metric;
	const struct series *series = p->sums->series.items;
	size_t own = metric->is_builtin ? derived->beside : series[derived->beside].first_instance;
	const char *event = series[own].name;
	struct metric_text text;
	size_t twins = 0;

	if (metric->is_builtin && *metric->unit == '/')
		return arena_printf(arena, "%s%s", event, metric->unit);
	describe_metric(metric, 0, &text);
	vec_for_each(other, &p->view->metrics->all)
		twins += other->metric == metric &&
			 (metric->is_builtin ||
			  series[other->beside].first_instance == other->beside) &&
			 text_equals(cgroup_of(p, other), cgroup_of(p, derived));
	return arena_printf(arena, twins > 1 ? "%s%s (%s)" : "%s%s", text.is_percentage ? "% " : "",
			    text.unit, event);
}

static struct perch_error *add_column(const struct printing *p, struct columns *columns,
				      const struct derived *derived)
{
	const char *label = NEED(label_of(p, derived, &columns->arena));
	size_t column = 0, cgroup = 0;

	while (column < columns->all.count && !text_equals(columns->all.items[column].label, label))
		column++;
	if (column == columns->all.count)
		TRY(vec_push(&columns->all, (struct metric_column){ label }));
	while (cgroup < columns->cgroups.count &&
	       !text_equals(columns->cgroups.items[cgroup], cgroup_of(p, derived)))
		cgroup++;
	if (cgroup == columns->cgroups.count)
		TRY(vec_push(&columns->cgroups, cgroup_of(p, derived)));
	return vec_push(&columns->of_derived, column);
}

static void print_metrics(const struct printing *p, struct columns *columns,
			  const struct bucket *bucket, const char *cgroup)
{
	const struct derived_set *set = p->view->metrics;
	struct counts_row row = { &bucket->place, .cgroup = cgroup };
	bool has_cell = false, has_value = false;

	vec_for_each(column, &columns->all)
		column->value = NAN;
	for (size_t i = 0; i < set->all.count; i++) {
		const struct derived *derived = &set->all.items[i];
		const struct cell *cell = sums_cell(p->sums, bucket, derived->beside);
		struct metric_column *column = &columns->all.items[columns->of_derived.items[i]];

		if (!cell || !text_equals(cgroup_of(p, derived), cgroup))
			continue;
		if (isnan(column->value))
			column->value = derived_value(set, derived, p->sums, bucket);
		row.meter_count = MAX(row.meter_count, cell->meter_count);
		has_cell = true;
		has_value |= !isnan(column->value) && column->value;
	}
	if (p->view->style.hide_zero ? has_value : has_cell)
		p->printer->metrics(&p->page, &row, columns->all.items, columns->all.count);
}

static struct perch_error *print_metric_table(const struct printing *p)
{
	AUTO(columns_release) struct columns columns = {};

	vec_for_each(derived, &p->view->metrics->all)
		TRY(add_column(p, &columns, derived));
	if (p->wants_heading && columns.all.count)
		p->printer->heading(&p->page, columns.all.items, columns.all.count);
	vec_for_each(bucket, &p->sums->buckets)
		vec_for_each(cgroup, &columns.cgroups)
			print_metrics(p, &columns, *bucket, *cgroup);
	return NULL;
}

static struct printing start_printing(const struct counts_view *view)
{
	bool is_text = view->style.format == COUNTS_TEXT;
	struct printing p = {
		view,
		view->sums,
		is_text ? &counts_text_printer : &counts_fields_printer,
		{ view->out, &view->style, view->sums->options.mode.scope, .unit_width = 4 },
	};

	vec_for_each(series, &view->sums->series) {
		p.page.has_cgroups |= series->event->cgroup != NULL;
		p.page.unit_width = MAX(p.page.unit_width, (int)strlen(series->event->unit));
	}
	return p;
}

static struct perch_error *print_page(const struct printing *p, const struct counts_run *run)
{
	const struct counts_style *style = &p->view->style;
	bool is_text = style->format == COUNTS_TEXT;
	locale_t old_locale = uselocale(is_text ? style->locale : NULL);
	struct perch_error *error = NULL;

	if (is_text && run && !p->page.is_summary)
		counts_text_title(&p->page, run, p->sums->runs.elapsed.count);
	if (style->metric_only)
		error = print_metric_table(p);
	else
		print_cells(p);
	if (is_text && run)
		counts_text_times(&p->page, run, &p->sums->runs.elapsed);
	uselocale(old_locale);
	return error ?: output_flush(p->page.out);
}

struct perch_error *counts_print_interval(struct counts_view *view, uint64_t time_ns)
{
	struct printing p = start_printing(view);
	bool is_text = view->style.format == COUNTS_TEXT;
	bool clears = is_text && view->style.interval_clear;

	snprintf(p.page.time, sizeof(p.page.time), "%llu.%09llu", time_ns / NS_PER_SEC,
		 time_ns % NS_PER_SEC);
	p.wants_heading = clears || !(is_text ? view->intervals_printed % INTERVALS_PER_HEADING
					      : view->intervals_printed);
	view->intervals_printed++;
	if (clears)
		output_text(view->out, "\033[H\033[2J");
	return print_page(&p, NULL);
}

struct perch_error *counts_print_total(struct counts_view *view, const struct counts_run *run)
{
	struct printing p = start_printing(view);

	p.page.is_summary = view->intervals_printed > 0;
	p.page.has_spread = run->is_repeated;
	p.wants_heading = view->style.metric_only &&
			  (view->style.format == COUNTS_TEXT || !p.page.is_summary);
	return print_page(&p, run);
}
