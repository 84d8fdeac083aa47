/* output/report_body.h: the lines of one table of a report, each with its call graph. */
#pragma once

#include "output/report_layout.h"

/* @rows are sorted, and have all the report's sort keys. Formats on the pool's threads. */
MUST_USE struct perch_error *report_print_body(struct output *out,
					       const struct report_layout *layout,
					       const struct rows *rows);
