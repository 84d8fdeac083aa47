/* output/comparison.h: the results of `stat --compare`. */
#pragma once

#include "base/output.h"
#include "stat/compare.h"

void comparison_print_text(struct output *out, const struct comparison *comparison);
/* One object to a line, for each command and each event or time measured. */
void comparison_print_json(struct output *out, const struct comparison *comparison);
