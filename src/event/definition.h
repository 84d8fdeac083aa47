/* event/definition.h: what a name means on one PMU, from whichever source has it. */
#pragma once

#include "event/pmu.h"

struct definition {
	struct pmu *pmu; /* NULL for a hardware event where the kernel has no PMU for it */
	bool has_type;	 /* the kernel's generic events do not take their PMU's type */
	uint32_t type;
	uint64_t config;
	bool is_generic;   /* its config is one of the kernel's numbers, which no term may change */
	const char *terms; /* for the rest of the configs; may be NULL */
	enum tool_event tool;
	const char *tracepoint;
	double scale;	  /* 0 for none */
	const char *unit; /* may be NULL */
	bool per_package, snapshot;
};

typedef VEC(struct definition) definition_list;
