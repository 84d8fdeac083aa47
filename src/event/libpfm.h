/* event/libpfm.h: the vendors' names that libpfm4 knows. The library is loaded on first use. */
#pragma once

#include "event/definition.h"

/* Adds what @name means on each PMU that has it. Without the library that is none. */
MUST_USE struct perch_error *libpfm_find(struct pmu_set *set, const char *name,
					 definition_list *found);

struct libpfm_name {
	const char *name;  /* in lower case: EVENT, or EVENT.MASK */
	const char *model; /* libpfm's own name for the PMU */
	const char *description;
	const struct pmu *pmu; /* NULL if the kernel has no PMU for the cores */
};

typedef VEC(struct libpfm_name) libpfm_names;

/* Adds every name for this CPU. They last as long as @set. */
MUST_USE struct perch_error *libpfm_list(struct pmu_set *set, libpfm_names *names);
/* After libpfm_find() or libpfm_list(): whether the library could be loaded. */
bool libpfm_is_installed(const struct pmu_set *set);
void libpfm_free(struct libpfm *libpfm);
