/* stream/live/off_cpu_plan.h: what --off-cpu asks of the kernel. */
#pragma once

#include "stream/live/source.h"

/* Adds its events to @list and its needs to @options, or refuses what would give wrong times. */
MUST_USE struct perch_error *off_cpu_plan(struct event_list *list, struct live_options *options);
