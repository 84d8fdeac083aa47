/* event/tracing_data.h: the TRACING_DATA section for the tracepoints of an event list. */
#pragma once

#include "event/event.h"

/* Adds nothing to @out if @list has no tracepoint. */
MUST_USE struct perch_error *tracing_data_collect(const struct event_list *list, struct bytes *out);
