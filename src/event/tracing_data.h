/* event/tracing_data.h: this kernel's tracepoint formats, packed as a recording carries them. */
#pragma once

#include "event/event.h"

/* Adds nothing to @out if @list has no tracepoint. */
MUST_USE struct perch_error *tracing_data_collect(const struct event_list *list, struct bytes *out);
