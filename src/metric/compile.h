/* metric/compile.h: from a metric's definition, wherever that came from, to its steps. */
#pragma once

#include "event/vendor_tables.h"
#include "metric/expression.h"
#include "metric/metric.h"

/* What an expression has asked about the machine. */
struct known_answer {
	enum question question;
	const char *name;
	double value;
};

struct metric_sources {
	struct event_list probes;      /* has the tables, and tries out names */
	VEC(struct vendor_metric) own; /* the user's so far */
	VEC(struct known_answer) answers;
	size_t step_count; /* compiled so far, needed or not */
};

/* Appends to the list. @definition's texts must last as long as that does. */
MUST_USE struct perch_error *metric_compile(struct metric_list *list,
					    const struct vendor_metric *definition,
					    bool is_builtin);
