/* output/comparison.h: the results of `stat --compare`. */
#pragma once

#include "base/output.h"
#include "stat/compare.h"

void comparison_print_text(struct output *out, const struct comparison *comparison);
/* One object to a line, for each command and measure. */
void comparison_print_json(struct output *out, const struct comparison *comparison);
