/* output/script/counts.h: a recording by `stat record`, as a line for each counter reading. */
#pragma once

#include "base/output.h"
#include "data/reader.h"

/* Reads the rest of @reader. */
MUST_USE struct perch_error *script_counts_print(struct output *out, struct reader *reader,
						 const struct notes *notes);
