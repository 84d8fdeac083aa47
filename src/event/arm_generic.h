/*
 * event/arm_generic.h: a fallback for a generic event, such as cycles, on one kind of core of a
 * hybrid Arm CPU. Linux supports that only since 6.6.
 */
#pragma once

#include "event/event.h"

/*
 * If @event is of that sort and its PMU has the matching architectural event, makes it that raw
 * event and sets *@changed.
 */
MUST_USE struct perch_error *arm_generic_to_raw(struct event_list *list, struct event *event,
						bool *changed);
