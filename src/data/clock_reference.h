/*
 * data/clock_reference.h: relates the times of samples to the time of day, whichever clock was
 * used.
 */
#pragma once

#include "data/features.h"

/*
 * Stores one moment by the kernel's default perf clock and by the time of day. CLOCK_DATA cannot
 * name that clock, so this goes in perch's own FEATURE_PERCH_CLOCK.
 */
MUST_USE struct perch_error *features_set_default_clock(struct features *features,
							uint64_t sample_ns, uint64_t wall_ns);
/* That moment by the default clock and by CLOCK_MONOTONIC; zeros if it was not recorded. */
void features_monotonic_clock(const struct features *features, uint64_t *sample_ns,
			      uint64_t *monotonic_ns);
/*
 * One moment by the samples' clock and by the time of day, from CLOCK_DATA or else from perch's
 * section; zeros if neither was recorded.
 */
void features_any_clock(const struct features *features, uint64_t *sample_ns, uint64_t *wall_ns);
