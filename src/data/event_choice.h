/* data/event_choice.h: which of a recording's events a name means, and which a view opens on. */
#pragma once

#include "data/recording.h"

/*
 * "cycles" is also "cycles:u" and "cpu_core/cycles/", but "sched" is not "sched:sched_switch".
 * @name may be NULL.
 */
bool event_is_called(const struct recorded_event *event, const char *name);

struct event_candidate {
	size_t index; /* in the recording's list */
	uint64_t samples;
};

/*
 * The position, among a view's @count events, of the one to open on: the earliest in the recording
 * that is not minor. 0 if none has samples.
 */
size_t event_choose_main(const void *list, size_t count,
			 struct event_candidate (*candidate)(const void *list, size_t position));
