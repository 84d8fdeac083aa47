/* metric/builtin.h: the metrics that need no vendor's table. */
#pragma once

#include "base/macros.h"

struct builtin_metric {
	const char *name;
	const char *groups; /* between semicolons, as in the tables */
	const char *expression;
	const char *unit; /* "%..." makes it a percentage */
	const char *description;
};

extern const struct builtin_metric builtin_metrics[];
extern const size_t builtin_metric_count;
