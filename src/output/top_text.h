/* output/top_text.h: each refresh of a live report, as text. */
#pragma once

#include "analysis/top.h"
#include "output/report_text.h"

MUST_USE struct perch_error *live_print(struct output *out, struct live *live,
					const struct report_style *style,
					const struct row_limits *limits);
