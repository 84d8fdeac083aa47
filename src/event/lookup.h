/* event/lookup.h: from a name to its definitions, asking the cheapest source first. */
#pragma once

#include "event/definition.h"

/*
 * Adds what @name means on each of @pmus or, if that is NULL, on any PMU. An unknown name is no
 * error: it adds nothing.
 */
MUST_USE struct perch_error *lookup_name(struct pmu_set *set, const pmu_list *pmus,
					 const char *name, definition_list *found);
/* Whether it is a software or tool event's name, which needs no file to be read. */
bool lookup_is_software(const char *name);
