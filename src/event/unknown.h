/* event/unknown.h: the errors for unknown names, with suggestions of similar ones. */
#pragma once

#include "event/pmu.h"

/* Their os_code is ENOENT. @pmus is where the name was looked for, or NULL for everywhere. */
NEW_ERROR struct perch_error *unknown_event(struct pmu_set *set, const pmu_list *pmus,
					    const char *name);
NEW_ERROR struct perch_error *unknown_pmu(struct pmu_set *set, const char *name);
NEW_ERROR struct perch_error *unknown_tracepoint(struct pmu_set *set, const char *system,
						 const char *name);
