/* output/counts.c: turns sums into lines, in perf's order, for the printer of each format. */
#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/search.h"
#include "output/counts_row.h"

enum {
	INTERVALS_PER_HEADING = 25,
	WIDEST_UNIT = 32,
};

struct counts_printing {
	const struct counts_view *view;
	const struct sums *sums;
	const struct counts_printer *printer;
	struct counts_page page;
	bool wants_heading;
};

/* As in perf, a metric's unit and name share one field. */
static void describe_metric(const struct metric *metric, double value, struct metric_text *text)
{
	text->value = value;
	snprintf(text->unit, sizeof(text->unit), "%s%s%s", metric->unit,
		 *metric->unit && *metric->name ? "  " : "", metric->name);
}

static struct counts_row make_row(const struct bucket *bucket, const struct series *series,
				  const struct bucket_sum *sum)
{
	double scale = series->event->scale;
	struct counts_row row = {
		.bucket = &bucket->id,
		.meter_count = sum->meter_count,
		.cgroup = series->event->cgroup ?: "",
		.series = series,
		.sum = sum,
		.value = sum->value * scale,
		.decimals = scale == floor(scale) ? 0 : 2,
		.percent_running = bucket_sum_percent_running(sum),
		.metric.value = NAN,
	};

	if (!bucket_sum_is_counted(sum))
		row.absence =
			series->state == EVENT_UNSUPPORTED ? "<not supported>" : "<not counted>";
	return row;
}

static void print_sum(const struct counts_printing *p, const struct bucket *bucket, size_t series)
{
	const struct derived_set *set = p->view->metrics;
	const struct bucket_sum *sum = sums_find(p->sums, bucket, series);

	if (!sum)
		return;
	struct counts_row row = make_row(bucket, &p->sums->series.items[series], sum);

	if (p->view->style.hide_zero && !sum->value && !sum->is_void &&
	    (sum->running_ns || !sum->enabled_ns))
		return;
	for (size_t i = vec_count_leading(each, &set->all, each->beside < series);
	     i < set->all.count && set->all.items[i].beside == series; i++) {
		const struct derived *derived = &set->all.items[i];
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

static void print_sums(const struct counts_printing *p)
{
	const struct sums *sums = p->sums;

	if (p->wants_heading)
		p->printer->heading(&p->page, NULL, 0);
	if (scope_joins_cpus(p->page.scope)) {
		vec_for_each(bucket, &sums->buckets)
			for (size_t series = 0; series < sums->series.count; series++)
				print_sum(p, *bucket, series);
		return;
	}
	for (size_t series = 0; series < sums->series.count; series++)
		vec_for_each(bucket, &sums->buckets)
			print_sum(p, *bucket, series);
}

struct metric_slot {
	size_t column;
	size_t next; /* in its cgroup; 0 for none */
};

/* The table of --metric-only. The same metric in each cgroup shares a column. */
struct metric_columns {
	VEC(struct metric_column) all;
	VEC(struct metric_slot) of_derived;
	VEC(size_t) firsts;  /* each cgroup's first entry */
	struct map lasts;    /* from a cgroup to its last */
	struct map by_label; /* to the column plus one */
	struct map twins;    /* how often a metric is in a cgroup */
	struct arena arena;
};

static void columns_release(struct metric_columns *columns)
{
	vec_release(&columns->all);
	vec_release(&columns->of_derived);
	map_release(&columns->by_label);
	map_release(&columns->twins);
	vec_release(&columns->firsts);
	map_release(&columns->lasts);
	arena_release(&columns->arena);
}

static const char *cgroup_of(const struct counts_printing *p, const struct derived *derived)
{
	return p->sums->series.items[derived->beside].event->cgroup ?: "";
}

static uint64_t hash_of(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static struct map_entry *twins_of(const struct counts_printing *p, struct metric_columns *columns,
				  const struct derived *derived)
{
	return map_entry(&columns->twins, hash_mix(hash_mix(0, (uintptr_t)derived->metric),
						   hash_of(cgroup_of(p, derived))));
}

static struct perch_error *find_label(const struct counts_printing *p,
				      struct metric_columns *columns, const struct derived *derived,
				      const char **label)
{
	const struct metric *metric = derived->metric;
	const struct series *series = p->sums->series.items;
	size_t own = metric->is_builtin ? derived->beside : series[derived->beside].first_instance;
	bool has_twins = NEED(twins_of(p, columns, derived))->number > 1;
	struct metric_text text;

	describe_metric(metric, 0, &text);
	*label = NEED(*metric->name
			      ? arena_printf(&columns->arena, has_twins ? "%s (%s)" : "%s",
					     text.unit, series[own].name)
			      : arena_printf(&columns->arena, "%s%s", series[own].name, text.unit));
	return NULL;
}

static struct perch_error *add_column(const struct counts_printing *p,
				      struct metric_columns *columns, const struct derived *derived)
{
	size_t position = columns->of_derived.count;
	uint64_t cgroup = hash_of(cgroup_of(p, derived));
	const char *label;

	TRY(find_label(p, columns, derived, &label));
	struct map_entry *column = NEED(map_entry(&columns->by_label, hash_of(label)));
	const struct map_entry *last = map_find(&columns->lasts, cgroup);

	if (!column->number) {
		TRY(vec_push(&columns->all, (struct metric_column){ .label = label }));
		column->number = columns->all.count;
	}
	if (last)
		columns->of_derived.items[last->number].next = position;
	else
		TRY(vec_push(&columns->firsts, position));
	NEED(map_entry(&columns->lasts, cgroup))->number = position;
	return vec_push(&columns->of_derived, (struct metric_slot){ .column = column->number - 1 });
}

/* The line of the cgroup whose first entry is at @position. */
static void print_metrics(const struct counts_printing *p, struct metric_columns *columns,
			  const struct bucket *bucket, size_t position)
{
	const struct derived_set *set = p->view->metrics;
	struct counts_row row = { .bucket = &bucket->id,
				  .cgroup = cgroup_of(p, &set->all.items[position]) };
	bool has_sum = false, has_value = false;

	vec_for_each(column, &columns->all)
		column->value = NAN;
	do {
		const struct derived *derived = &set->all.items[position];
		const struct bucket_sum *sum = sums_find(p->sums, bucket, derived->beside);
		struct metric_column *column =
			&columns->all.items[columns->of_derived.items[position].column];

		if (!sum)
			continue;
		if (isnan(column->value))
			column->value = derived_value(set, derived, p->sums, bucket);
		row.meter_count = MAX(row.meter_count, sum->meter_count);
		has_sum = true;
		has_value |= !isnan(column->value) && column->value;
	} while ((position = columns->of_derived.items[position].next));
	if (p->view->style.hide_zero ? has_value : has_sum)
		p->printer->metrics(&p->page, &row, columns->all.items, columns->all.count);
}

static struct perch_error *print_metric_table(const struct counts_printing *p)
{
	AUTO(columns_release) struct metric_columns columns = {};

	vec_for_each(derived, &p->view->metrics->all)
		NEED(twins_of(p, &columns, derived))->number +=
			derived->metric->is_builtin ||
			p->sums->series.items[derived->beside].first_instance == derived->beside;
	vec_for_each(derived, &p->view->metrics->all)
		TRY(add_column(p, &columns, derived));
	if (p->wants_heading && columns.all.count)
		p->printer->heading(&p->page, columns.all.items, columns.all.count);
	vec_for_each(bucket, &p->sums->buckets)
		vec_for_each(first, &columns.firsts)
			print_metrics(p, &columns, *bucket, *first);
	return NULL;
}

static struct counts_printing start_printing(const struct counts_view *view)
{
	bool is_text = view->style.format == COUNTS_TEXT;
	struct counts_printing p = {
		.view = view,
		.sums = view->sums,
		.printer = is_text ? &counts_text_printer : &counts_fields_printer,
		.page = { .out = view->out,
			  .style = &view->style,
			  .scope = view->sums->options.mode.scope,
			  .unit_width = 4 },
	};

	vec_for_each(series, &view->sums->series) {
		p.page.has_cgroups |= series->event->cgroup != NULL;
		p.page.unit_width =
			MAX(p.page.unit_width, (int)strnlen(series->event->unit, WIDEST_UNIT));
	}
	return p;
}

static struct perch_error *print_page(const struct counts_printing *p, const struct counts_run *run)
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
		print_sums(p);
	if (is_text && run)
		counts_text_times(&p->page, run, &p->sums->runs.elapsed);
	uselocale(old_locale);
	return error;
}

struct perch_error *counts_print_interval(struct counts_view *view, uint64_t time_ns)
{
	struct counts_printing p = start_printing(view);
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
	struct counts_printing p = start_printing(view);

	p.page.is_summary = view->intervals_printed > 0;
	p.page.has_spread = run->is_repeated;
	p.wants_heading = view->style.metric_only &&
			  (view->style.format == COUNTS_TEXT || !p.page.is_summary);
	return print_page(&p, run);
}
