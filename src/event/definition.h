/*
 * event/definition.h: what an event's name means on one PMU, before the user's terms and modifiers.
 * It comes from the kernel's generic events, sysfs, vendor tables or libpfm4.
 */
#pragma once

#include "event/pmu.h"

struct definition {
	struct pmu *pmu; /* NULL for a hardware event where the kernel has no PMU for it */
	/*
	 * Whether @type is the attr's type. Otherwise the PMU's is, which generic events do not
	 * use.
	 */
	bool has_type;
	uint32_t type;
	uint64_t config;
	/* Its config is a number that the kernel defines, which no term may change. */
	bool is_generic;
	const char *terms; /* such as "event=0xc0,umask=1"; may be NULL */
	enum tool_event tool;
	const char *tracepoint;
	double scale;	  /* 0 for none */
	const char *unit; /* may be NULL */
	bool per_package, snapshot;
};

typedef VEC(struct definition) definition_list;

/* Adds @definition unless @list has one for its PMU. */
MUST_USE static inline struct perch_error *definition_add_once(definition_list *list,
							       struct definition definition)
{
	vec_for_each(earlier, list)
		if (earlier->pmu == definition.pmu)
			return NULL;
	return vec_push(list, definition);
}
