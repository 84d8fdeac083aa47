/* analysis/row_metrics.h: -M: stat's metrics, for each row of a report. */
#pragma once

#include "analysis/rows.h"
#include "metric/metric.h"

enum {
	/* An estimate from this many samples is still good to only about a fifth. */
	METRIC_ENOUGH_SAMPLES = 30
};

struct row_metric {
	const struct metric *metric;
	const char *heading;
	size_t *positions; /* of its operands among the events; past them is the duration */
};

/* A zeroed one has none. */
struct row_metrics {
	VEC(struct row_metric) all;
	const struct recorded_event *const *events;
	size_t event_count;
	struct arena arena;
};

/* For rows that have @events side by side. Fails if a metric needs another event. */
MUST_USE struct perch_error *row_metrics_bind(struct row_metrics *metrics,
					      const struct metric_list *list,
					      const struct recorded_event *const *events,
					      size_t event_count);
void row_metrics_release(struct row_metrics *metrics);

struct row_estimate {
	double value; /* NAN if there is none */
	bool is_rough;
};

/* From the row's own samples, without its children's. */
struct row_estimate row_metric_value(const struct row_metrics *metrics,
				     const struct row_metric *metric, const struct rows *rows,
				     const struct row *row);
