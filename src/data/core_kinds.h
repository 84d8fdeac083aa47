/*
 * data/core_kinds.h: shows cpu_core/cycles/ and cpu_atom/cycles/ as one event, cycles. A hybrid CPU
 * records an event once for each kind of core.
 */
#pragma once

#include "data/recording.h"

/* Sets event->joined on each such event. This does not change how the recording is written. */
MUST_USE struct perch_error *core_kinds_join(struct recording *recording);

/* The event to show for @event. A joined event has the index of its first member. */
static inline const struct recorded_event *event_as_shown(const struct recorded_event *event)
{
	return event->joined ?: event;
}

/* Whether @event was joined to an earlier one, so that a list of shown events skips it. */
static inline bool event_is_later_kind(const struct recorded_event *event)
{
	return event_as_shown(event)->index != event->index;
}
