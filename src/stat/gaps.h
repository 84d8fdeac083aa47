/* stat/gaps.h: warns of each count that is missing or incomplete, and says why. */
#pragma once

#include "capture/counters.h"
#include "metric/sums.h"

/* After counters_open(). If no event can be counted, returns an event's open_error. */
MUST_USE struct perch_error *gaps_explain_opening(const struct readings *readings,
						  struct counters *counters,
						  const struct notes *notes);
/* After a run. Also notes the raw readings, at NOTE_DETAIL. */
void gaps_explain_run(const struct readings *readings, const struct notes *notes);
/* After several runs: warns of means that leave out some of them. */
void gaps_explain_means(const struct sums *sums, const struct notes *notes);
