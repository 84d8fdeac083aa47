/* output/report_body.h: the body of one table: its lines in order, each with its call graph. */
#pragma once

#include "output/report_layout.h"

/* @rows are sorted, and have every key. */
MUST_USE struct perch_error *report_print_body(struct output *out,
					       const struct report_layout *layout,
					       const struct rows *rows);
