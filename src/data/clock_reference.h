/* data/clock_reference.h: the time of day of the samples' clock, whichever clock that is. */
#pragma once

#include "data/features.h"

/* For the kernel's default clock, which CLOCK_DATA cannot name. */
MUST_USE struct perch_error *features_set_default_clock(struct features *features,
							uint64_t sample_ns, uint64_t wall_ns);
/* One moment, by that clock and by CLOCK_MONOTONIC. Both are 0 if the recording does not say. */
void features_monotonic_clock(const struct features *features, uint64_t *sample_ns,
			      uint64_t *monotonic_ns);
/* From that or from CLOCK_DATA. Both are 0 if the recording does not say. */
void features_any_clock(const struct features *features, uint64_t *sample_ns, uint64_t *wall_ns);
