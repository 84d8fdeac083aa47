/* data/core_kinds.h: joins the events that a hybrid CPU has one of for each kind of core. */
#pragma once

#include "data/recording.h"

/* Sets the joined member of each such event. The recording itself is written as it was. */
MUST_USE struct perch_error *core_kinds_join(struct recording *recording);

/* What a view shows in place of @event. It has the index of the first of its kinds. */
static inline const struct recorded_event *event_as_shown(const struct recorded_event *event)
{
	return event->joined ?: event;
}

/* Whether a list of the events as shown has it already, at an earlier kind. */
static inline bool event_is_later_kind(const struct recorded_event *event)
{
	return event_as_shown(event)->index != event->index;
}
