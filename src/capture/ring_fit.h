/* capture/ring_fit.h: suits events that copy stacks to rings which are smaller than they want. */
#pragma once

#include "capture/rings.h"
#include "capture/sampling.h"

/*
 * Changes what the user left to us, until a ring holds enough copies to outlast a delay of its
 * reader. True if the events have to be opened again.
 */
bool ring_fit_events(struct event_list *list, const struct rings *rings,
		     const struct sampling_options *options, const struct notes *notes);
