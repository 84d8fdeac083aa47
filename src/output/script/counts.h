/* output/script/counts.h: a recording by `stat record`, as a line for each counter reading. */
#pragma once

#include "base/output.h"
#include "stream/stream.h"

/* Its context is the struct output. It passes nothing on. */
extern const struct stage_type script_counts_stage;
