/* metric/compile.h: from a metric's definition, wherever that came from, to its steps. */
#pragma once

#include "event/vendor_tables.h"
#include "metric/metric.h"

struct metric_sources {
	struct event_list probes;      /* has the tables, and tries out names */
	VEC(struct vendor_metric) own; /* the user's so far */
};

/* Appends to the list. @definition's texts must last as long as that does. */
MUST_USE struct perch_error *metric_compile(struct metric_list *list,
					    const struct vendor_metric *definition,
					    bool is_builtin);
