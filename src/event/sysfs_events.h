/* event/sysfs_events.h: the files in a PMU's events folder. */
#pragma once

#include "event/definition.h"
#include "event/names.h"

/* Tries @name in lower case, then in upper, and opens nothing. *@file is NULL if neither is there.
 */
MUST_USE struct perch_error *sysfs_event_probe(struct pmu_set *set, const struct pmu *pmu,
					       const char *name, const char **file);
/* The same for any case, by listing the folder. */
MUST_USE struct perch_error *sysfs_event_search(struct pmu_set *set, const struct pmu *pmu,
						const char *name, const char **file);
/* Fills @files with every event's. */
MUST_USE struct perch_error *sysfs_event_files(struct pmu_set *set, const struct pmu *pmu,
					       name_list *files);
MUST_USE struct perch_error *sysfs_event_read(struct pmu_set *set, struct pmu *pmu,
					      const char *file, struct definition *definition);
