/* stat/saved_details.h: what a file of counts says of its mode, its events and its machine. */
#pragma once

#include "data/features.h"
#include "metric/sums.h"

/* perf numbers the modes in STAT_CONFIG differently since it has had a cache level there. */
enum bucket_scope saved_scope(uint64_t number, bool has_cache_level);
/* In the older numbering. A scope that it lacks is given as the global one. */
uint64_t saved_scope_number(enum bucket_scope scope);

/* Stores, in a section of perch's own, what perf's records have no place for. */
MUST_USE struct perch_error *saved_details_store(struct features *features,
						 const struct readings *readings,
						 const struct sums_options *options);
/* Applies that section, or else perf's own on the topology. @readings has a state for each event.
 */
MUST_USE struct perch_error *saved_details_load(const struct features *features,
						struct event_list *list, struct readings *readings,
						struct sums_options *options);
