/* abi/attr_name.h: the names of the kernel's generic events. */
#pragma once

#include "abi/attr.h"
#include "base/arena.h"

#define UNKNOWN_TRACEPOINT "unknown tracepoint"

/* A hardware or software event. */
struct generic_event {
	uint32_t type;
	uint64_t config;
	const char *name;
	const char *alias; /* or NULL */
	const char *description;
};

/* Ends with a NULL name. */
extern const struct generic_event generic_events[];

/* Sets type and config from a hardware, software or cache event's name or alias, in any case. */
bool attr_from_name(const char *name, struct attr *attr);
/* A name made up from the attr alone, modifiers included. NULL when memory runs out. */
const char *attr_name(const struct attr *attr, struct arena *arena);
/*
 * The length of a core PMU's prefix, such as "cpu_core/", at the start of an event's @name; or 0.
 * It goes by the spelling, since a recording comes with no sysfs.
 */
size_t core_pmu_length(const char *name);

/* Whether the cache, operation and result in a PERF_TYPE_HW_CACHE config make sense together. */
bool attr_cache_config_is_valid(uint64_t config);
/* A phrase for what a valid cache config counts. NULL when memory runs out. */
const char *attr_cache_description(uint64_t config, struct arena *arena);
