#include "analysis/row_metrics.h"

#include <math.h>

enum {
	MOST_EVENTS = 4096 /* their totals go on the stack */
};

static struct perch_error *bind_one(struct row_metrics *metrics, const struct metric *metric,
				    const struct metric_event *offered)
{
	struct row_metric bound = {
		.metric = metric,
		.heading = *metric->unit ? NEED(arena_printf(&metrics->arena, "%s (%s)",
							     metric->name, metric->unit))
					 : metric->name,
		.positions = NEED(arena_new(&metrics->arena, size_t, metric->operand_count)),
	};

	TRY(metric_bind(metric, offered, metrics->event_count + 1, bound.positions));
	return vec_push(&metrics->all, bound);
}

struct perch_error *row_metrics_bind(struct row_metrics *metrics, const struct metric_list *list,
				     const struct recorded_event *const *events, size_t event_count)
{
	if (event_count > MOST_EVENTS)
		return error_new(NULL, "-M takes a recording of at most %d events", MOST_EVENTS);
	struct metric_event *offered =
		NEED(arena_new(&metrics->arena, struct metric_event, event_count + 1));

	metrics->events = events;
	metrics->event_count = event_count;
	for (size_t i = 0; i < event_count; i++)
		offered[i] = (struct metric_event){ .name = events[i]->name,
						    .attr = &events[i]->attr,
						    .group = events[i]->leader };
	offered[event_count].name = "duration_time";
	vec_for_each(metric, &list->metrics)
		TRY(bind_one(metrics, metric, offered));
	return NULL;
}

void row_metrics_release(struct row_metrics *metrics)
{
	vec_release(&metrics->all);
	arena_release(&metrics->arena);
}

/* A member of a group is read whenever its leader is sampled, even if it has not moved. */
static bool is_rough(const struct row_metrics *metrics, const struct row *row, size_t position)
{
	const struct recorded_event *event = metrics->events[position];
	uint64_t samples = row->totals[position].of[MEASURE_SAMPLES];

	if (!event->attr.freq && event->attr.sample_period == 1)
		return false;
	for (size_t i = 0; i < metrics->event_count; i++) {
		const struct recorded_event *other = metrics->events[i];

		if (other->leader == event->leader && other->attr.sample_type & PERF_SAMPLE_READ)
			samples = MAX(samples, row->totals[i].of[MEASURE_SAMPLES]);
	}
	return samples < METRIC_ENOUGH_SAMPLES;
}

struct row_estimate row_metric_value(const struct row_metrics *metrics,
				     const struct row_metric *metric, const struct rows *rows,
				     const struct row *row)
{
	const struct histogram *histogram = rows->histogram;
	double totals[metrics->event_count + 1];
	struct row_estimate estimate = {};

	for (size_t i = 0; i < metrics->event_count; i++)
		totals[i] = (double)row->totals[i].of[MEASURE_SELF];
	totals[metrics->event_count] =
		histogram->sums.last_time > histogram->sums.first_time
			? (double)(histogram->sums.last_time - histogram->sums.first_time)
			: NAN;
	estimate.value = metric_value(metric->metric, metric->positions, totals);
	for (size_t i = 0; i < metric->metric->operand_count; i++)
		if (metric->positions[i] < metrics->event_count)
			estimate.is_rough |= is_rough(metrics, row, metric->positions[i]);
	return estimate;
}
