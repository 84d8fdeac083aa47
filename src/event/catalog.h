/* event/catalog.h: every event that this machine has a name for, as `list` shows them. */
#pragma once

#include "event/pmu.h"

enum catalog_kind {
	CATALOG_HARDWARE = 1 << 0,
	CATALOG_SOFTWARE = 1 << 1,
	CATALOG_TOOL = 1 << 2,
	CATALOG_CACHE = 1 << 3,
	CATALOG_SYSFS = 1 << 4,
	CATALOG_VENDOR = 1 << 5,
	CATALOG_LIBPFM = 1 << 6,
	CATALOG_TRACEPOINT = 1 << 7,
	CATALOG_EVERY_KIND = (1 << 8) - 1,
};

/* A text that is not known is NULL or "". */
struct catalog_entry {
	enum catalog_kind kind;
	const char *name, *alias;
	const char *pmu;   /* NULL for a hardware event that no PMU is there to count */
	const char *topic; /* a vendor's */
	const char *summary, *description;
	const char *terms; /* -e PMU/TERMS/ gives the same event */
	const char *scale_unit;
	bool is_deprecated;
};

typedef VEC(struct catalog_entry) catalog;

/*
 * Adds the events of @kinds, once for each PMU that has them. Their texts last as long as @set.
 * Tracepoints are left out unless tracefs_find() has succeeded.
 */
MUST_USE struct perch_error *catalog_collect(struct pmu_set *set, unsigned kinds, catalog *entries);
