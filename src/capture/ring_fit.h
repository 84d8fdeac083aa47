/*
 * capture/ring_fit.h: adapts events that copy stacks (--call-graph dwarf) to rings that came out
 * smaller than was wanted.
 */
#pragma once

#include "capture/rings.h"
#include "capture/sampling.h"

/*
 * Lowers the frequency and then the size of the stack copy, where the user did not set them, until
 * a ring holds enough samples to outlast a delay of its reader. True if the events have to be
 * opened again.
 */
bool ring_fit_events(struct event_list *list, const struct rings *rings,
		     const struct sampling_options *options, const struct notes *notes);
