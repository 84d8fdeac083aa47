/* event/cpu_id.h: a CPU's identifier, and which folder of vendor tables mapfile.csv gives it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* $PERF_CPUID, or that of @cpu: "GenuineIntel-6-8C-1", an arm64 MIDR, or NULL if it is unknown. */
MUST_USE struct perch_error *cpu_id_of(struct arena *arena, int cpu, const char **id);
/* Whether a row of mapfile.csv with @pattern serves the CPU @id. */
MUST_USE struct perch_error *cpu_id_matches(struct arena *arena, const char *pattern,
					    const char *id, bool *matches);
/* The folder that the first matching row of @mapfile names, or NULL. */
MUST_USE struct perch_error *cpu_id_folder(struct arena *arena, const char *mapfile, const char *id,
					   const char **folder);
