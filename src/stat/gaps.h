/* stat/gaps.h: says why a count is missing. */
#pragma once

#include "capture/counters.h"
#include "metric/sums.h"

/* Once the counters are open. If no event can be counted, the first refusal is the error. */
MUST_USE struct perch_error *gaps_explain_opening(const struct readings *readings,
						  struct counters *counters,
						  const struct notes *notes);
/* Once a run is over. Gives the raw readings too, as details. */
void gaps_explain_run(const struct readings *readings, const struct notes *notes);
/* After several runs: the means that stand on only some of them. */
void gaps_explain_means(const struct sums *sums, const struct notes *notes);
