/* event/tracepoint.h: finding tracefs, and the tracepoints in it. */
#pragma once

#include "event/definition.h"
#include "event/names.h"

/* Sets set->tracefs. With @may_mount it is mounted if need be, which @notes is told. */
MUST_USE struct perch_error *tracefs_find(struct pmu_set *set, bool may_mount,
					  const struct notes *notes);
/* Likewise, but it mounts nothing. It skips debugfs too, where a look makes the kernel mount it. */
MUST_USE struct perch_error *tracefs_find_mounted(struct pmu_set *set);

/* These need set->tracefs. Both patterns are globs, and ignore case. */

/* Adds each match as SYSTEM:NAME. */
MUST_USE struct perch_error *tracepoint_names(struct pmu_set *set, const char *system,
					      const char *name, name_list *names);
MUST_USE struct perch_error *tracepoint_find(struct pmu_set *set, const char *system,
					     const char *name, definition_list *found);
/* The file @file of the tracepoint SYSTEM:NAME. NULL when memory runs out. */
const char *tracepoint_path(struct pmu_set *set, const char *tracepoint, const char *file);
