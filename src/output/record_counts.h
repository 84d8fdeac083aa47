/* output/record_counts.h: report --stats as text. */
#pragma once

#include "analysis/record_counts.h"
#include "base/output.h"

void record_counts_print(struct output *out, const struct record_counts *counts,
			 const struct recording *recording);
