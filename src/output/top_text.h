/* output/top_text.h: each refresh of a live report, as text. */
#pragma once

#include "analysis/top.h"
#include "output/report_text.h"

MUST_USE struct perch_error *top_print(struct output *out, struct top *top,
				       const struct report_style *style,
				       const struct row_limits *limits);
