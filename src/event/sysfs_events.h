/* event/sysfs_events.h: the files in a PMU's events folder. */
#pragma once

#include "event/definition.h"
#include "event/names.h"

/*
 * Finds the file of event @name, trying lower case and then upper. It opens nothing. *@file is NULL
 * if neither is there.
 */
MUST_USE struct perch_error *sysfs_event_probe(struct pmu_set *set, const struct pmu *pmu,
					       const char *name, const char **file);
/* The same for any case, by listing the folder. */
MUST_USE struct perch_error *sysfs_event_search(struct pmu_set *set, const struct pmu *pmu,
						const char *name, const char **file);
/* Adds the name of each event's file, sorted, and none of their .scale, .unit and the like. */
MUST_USE struct perch_error *sysfs_event_files(struct pmu_set *set, const struct pmu *pmu,
					       name_list *files);
MUST_USE struct perch_error *sysfs_event_read(struct pmu_set *set, struct pmu *pmu,
					      const char *file, struct definition *definition);
