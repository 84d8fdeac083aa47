/* data/tracing.h: the tracepoint formats that a recording carries in its TRACING_DATA. */
#pragma once

#include "base/bytes.h"

struct tep_handle;

/* Loads @tracing_data into a libtraceevent handle, which knows its byte order: tep_free() it. */
MUST_USE struct perch_error *tracing_load(struct span tracing_data, struct tep_handle **formats);
/* Appends @tracing_data, whatever its own byte order, in that of @out. */
MUST_USE struct perch_error *tracing_convert(struct span tracing_data, struct bytes *out);
/* For AUTO. */
void tracing_release(struct tep_handle **formats);
