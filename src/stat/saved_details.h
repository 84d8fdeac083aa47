/* stat/saved_details.h: the aggregation mode, event traits and CPU topology in a file of counts. */
#pragma once

#include "data/features.h"
#include "metric/sums.h"

/*
 * The scope for STAT_CONFIG's aggregation mode @number. perf renumbered the modes when it added a
 * cache level to that record.
 */
enum bucket_scope saved_scope(uint64_t number, bool has_cache_level);
/* The inverse, in the older numbering. A scope that it lacks gets the number of the global one. */
uint64_t saved_scope_number(enum bucket_scope scope);

/* Stores what perf's records have no field for, in a feature section of perch's own. */
MUST_USE struct perch_error *saved_details_store(struct features *features,
						 const struct readings *readings,
						 const struct sums_options *options);
/*
 * Applies that section or, without it, perf's sections on the topology. @readings must have a state
 * for each event.
 */
MUST_USE struct perch_error *saved_details_load(const struct features *features,
						struct event_list *list, struct readings *readings,
						struct sums_options *options);
