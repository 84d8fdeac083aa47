/* output/event_list.h: a recording's events as text, for evlist and --header. */
#pragma once

#include "base/output.h"
#include "data/recording.h"

struct event_list_style {
	bool with_attrs, with_rate, with_trace_fields;
	bool as_groups; /* -g; then the three above do not apply */
};

MUST_USE struct perch_error *event_list_print(struct output *out, const struct recording *recording,
					      const struct event_list_style *style);
/* The attr's fields that are set, as "size = 128, config = 1" if @equals is " = ". */
void event_list_print_attr(struct output *out, const struct recording *recording,
			   const struct recorded_event *event, const char *equals);
/* "NAME{LEADER,MEMBER...}", or the name of an event that leads no other. */
void event_list_print_group(struct output *out, const struct recording *recording, size_t leader);
