/* capture/fallback.h: what to give up when the kernel refuses an event. */
#pragma once

#include "capture/counters.h"
#include "capture/event_site.h"

struct fallback {
	struct event_list *list;
	const struct target *target;
	const struct counters_options *options;
	uint32_t reported; /* a bit for each step that the user has been told of */
};

enum fallback_result {
	FALLBACK_NONE_LEFT,
	FALLBACK_CHANGED_EVENT,
	FALLBACK_CHANGED_LIST, /* other events changed too, so they must be opened again */
};

/*
 * Gives up one thing for event number @index, which failed to open at @site with @os_code. Unless
 * *@result is FALLBACK_NONE_LEFT, the caller tries again.
 */
MUST_USE struct perch_error *fallback_step(struct fallback *fallback, size_t index,
					   const struct event_site *site, int os_code,
					   enum fallback_result *result);
