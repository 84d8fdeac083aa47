/*
 * capture/witness.h: finds out whether a task's pinned counter was put off the PMU for good.
 *
 * That stops its clocks too, and a child's copy fails unseen, so its own reading looks whole. A
 * software event that is on at the same times, and cannot fail, keeps the true time.
 */
#pragma once

#include "capture/event_site.h"

/* For the counter that was opened with @pinned at @site. The descriptor, or minus the errno. */
int witness_open(const struct event_site *site, const struct attr *pinned);
/* How long it has been on; 0 for a descriptor of -1. Read it just before its counter. */
uint64_t witness_read(int witness);
/* Whether a counter that was on for @enabled_ns has missed part of the witness's time. */
bool witness_saw_more(uint64_t witness_ns, uint64_t enabled_ns);
