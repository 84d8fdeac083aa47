/*
 * metric/compile.h: compiles a metric's definition (built in, a vendor's or the user's) to the
 * steps of metric/expression.h.
 */
#pragma once

#include "event/vendor_tables.h"
#include "metric/expression.h"
#include "metric/metric.h"

/* A cached answer to an expression's question about the machine. */
struct known_answer {
	enum question question;
	const char *name;
	double value;
};

struct metric_sources {
	struct event_list probes;      /* holds the vendor tables, and resolves event names */
	VEC(struct vendor_metric) own; /* the user's NAME=EXPRESSION metrics */
	VEC(struct known_answer) answers;
	size_t step_count; /* compiled so far, needed or not */
};

/* Appends to the list. @definition's texts must last as long as that does. */
MUST_USE struct perch_error *metric_compile(struct metric_list *list,
					    const struct vendor_metric *definition,
					    bool is_builtin);
