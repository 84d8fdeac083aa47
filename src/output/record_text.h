/* output/record_text.h: records as text, for script's --show flags and for -D. */
#pragma once

#include "base/output.h"
#include "data/reader.h"

/* "PERF_RECORD_COMM exec: ls:12/12" and the like, with its newline. */
void record_text_print(struct output *out, const struct record *record);
/* The same with every detail, over several lines. */
void record_text_dump(struct output *out, const struct record *record,
		      const struct recording *recording);
