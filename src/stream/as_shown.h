/*
 * stream/as_shown.h: a sink that passes samples on as every view counts them: an event's kinds of
 * core are joined, and a wait is cut to the chosen times.
 */
#pragma once

#include "machine/waits.h"

struct as_shown {
	const struct time_ranges *times; /* or NULL */
	uint64_t quantum;		 /* of --sort time, or 0 */
	const struct notes *notes;
	struct machine_sink next;
	bool has_met_undated;
};

/* Gives @next itself if @recording needs nothing changed. */
struct machine_sink as_shown_sink(struct as_shown *shown, const struct recording *recording,
				  const struct machine_sink *next);
