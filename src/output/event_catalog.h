/* output/event_catalog.h: the events and metrics that `perch list` chose, as text and as JSON. */
#pragma once

#include "base/output.h"
#include "event/catalog.h"
#include "event/vendor_tables.h"

struct listed_metric {
	const char *group; /* "" if it has none */
	const char *group_description;
	struct vendor_metric metric;
};

struct event_catalog {
	catalog events;
	VEC(struct listed_metric) metrics; /* a metric is here once for each of its groups */
	bool has_forms;			   /* also show how to write events that have no name */
};

enum catalog_form {
	CATALOG_AS_TEXT,
	CATALOG_AS_JSON,
	CATALOG_AS_NAMES /* --raw-dump */
};

enum metric_layout {
	METRICS_IN_GROUPS,
	METRICS_ALONE,
	GROUPS_ALONE
};

struct catalog_style {
	enum catalog_form form;
	enum metric_layout metrics;
	bool summaries, long_descriptions, details;
};

/* Sorts @shown as it goes. */
void event_catalog_print(struct output *out, struct event_catalog *shown,
			 const struct catalog_style *style);
/* --encode: for each event its text, PMU, type, config, config1 and config2, between tabs. */
void event_catalog_print_encodings(struct output *out, const struct event_list *list);
