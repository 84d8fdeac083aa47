/* event/arm_generic.h: generic events on one kind of Arm core, which Linux has only since 6.6. */
#pragma once

#include "event/event.h"

/* If @event is such, and its PMU has the architectural event for it, makes it that one. */
MUST_USE struct perch_error *arm_generic_to_raw(struct event_list *list, struct event *event,
						bool *changed);
