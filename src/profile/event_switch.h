/* profile/event_switch.h: keeping the samples between those of one event and those of another. */
#pragma once

#include "base/error.h"
#include "data/recording.h"

/* Zeroed, it passes everything. */
struct event_switch {
	const char *on, *off; /* names of events, or NULL */
	bool passes_own;      /* the samples that work it, too */
	bool is_off;
};

/* Fails if the recording has no event of one of the names. */
MUST_USE struct perch_error *event_switch_start(struct event_switch *event_switch,
						const struct recording *recording);
/* Works the switch with a sample of @event, and tells whether to keep the sample. */
bool event_switch_passes(struct event_switch *event_switch, const struct recorded_event *event);
