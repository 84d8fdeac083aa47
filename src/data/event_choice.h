/* data/event_choice.h: which recorded events a name means, and which event to show first. */
#pragma once

#include "data/recording.h"

/*
 * Whether the user's @name, which may be NULL, means @event. "cycles" also means "cycles:u" and
 * "cpu_core/cycles/", but "sched" does not mean "sched:sched_switch".
 */
bool event_is_called(const struct recorded_event *event, const char *name);

struct event_candidate {
	size_t index; /* in the recording's list */
	uint64_t samples;
};

/*
 * The position, among the @count events of @list, of the one to show first: the earliest in the
 * recording, skipping those with very few samples beside the busiest. 0 if none has samples.
 */
size_t event_choose_main(const void *list, size_t count,
			 struct event_candidate (*candidate)(const void *list, size_t position));
