/* output/table_text.h: the body of one table: its lines in order, each with its call graph. */
#pragma once

#include "output/table_layout.h"

/* @rows are sorted, and have every key. */
MUST_USE struct perch_error *table_print_body(struct output *out, const struct table_layout *layout,
					      const struct rows *rows);
