/* event/pmu.h: the PMUs in sysfs. Each file is read only when something needs it. */
#pragma once

#include "event/event.h"

/* Where a term's value goes. */
struct pmu_format {
	const char *name;
	unsigned config; /* 0 for config, 1 for config1... */
	uint64_t mask;
};

struct pmu {
	const char *name;
	const char *path;	 /* NULL for those that need no sysfs: software, tool... */
	const char *second_name; /* NULL until it is read; "" for none */
	VEC(struct pmu_format) formats;

	bool is_loaded; /* pmu_load() sets these: */
	uint32_t type;
	bool is_core, is_cpu_wide;
	id_list cpus; /* an uncore PMU's, or one kind of core's on a hybrid CPU */
};

typedef VEC(struct pmu *) pmu_list;

/* All that has been read so far. */
struct pmu_set {
	struct arena arena;
	pmu_list known, all, cores;
	bool has_all, has_cores;
	const char *tracefs;
	struct vendor_tables *tables;
	struct libpfm *libpfm;
};

/* @list's set, made on first use. */
MUST_USE struct perch_error *pmu_set_of(struct event_list *list, struct pmu_set **set);
/* Leaves set->tables and set->libpfm to the caller, event_list_release(). */
void pmu_set_free(struct pmu_set *set);

/* *@pmu is NULL if none has exactly that name. */
MUST_USE struct perch_error *pmu_find(struct pmu_set *set, const char *name, struct pmu **pmu);
/* Fills set->all, in the order of their names. */
MUST_USE struct perch_error *pmu_find_all(struct pmu_set *set);
/* Fills set->cores: none without hardware counters, several on a hybrid CPU. */
MUST_USE struct perch_error *pmu_find_cores(struct pmu_set *set);
/* Adds the PMU of that name; failing that, those that it matches; failing that, by second name. */
MUST_USE struct perch_error *pmu_find_matching(struct pmu_set *set, const char *pattern,
					       pmu_list *found);
/* Whether @name is @pattern, apart from "uncore_" and an instance's number, or fits its glob. */
bool pmu_name_matches(const char *pattern, const char *name);

MUST_USE struct perch_error *pmu_load(struct pmu_set *set, struct pmu *pmu);
/* Whether the PMU has the file FOLDERNAMESUFFIX. It opens nothing. */
bool pmu_has_file(const struct pmu *pmu, const char *folder, const char *name, const char *suffix);
/* The text of that file, trimmed. It lasts as long as @set. */
MUST_USE struct perch_error *pmu_read_file(struct pmu_set *set, const struct pmu *pmu,
					   const char *folder, const char *name, const char *suffix,
					   char **text);
/* Sets config and mask from "config1:0-7,32-35", which it cuts up. False if it is not like that. */
bool pmu_format_parse(char *text, struct pmu_format *format);
/* The mask is 0 if the PMU has no such term. */
MUST_USE struct perch_error *pmu_format(struct pmu_set *set, struct pmu *pmu, const char *term,
					struct pmu_format *format);
