/* event/pmu.h: the PMUs in sysfs. Each file is read only when something needs it. */
#pragma once

#include "event/event.h"
#include "event/names.h"

/* A file in a PMU's format folder: which bits of which config a term's value goes to. */
struct pmu_format {
	const char *name;
	unsigned config; /* 0 for config, 1 for config1... */
	uint64_t mask;
};

struct pmu {
	const char *name;
	const char *path; /* NULL for those that need no sysfs: software, tool... */
	/* From the PMU's alias file. NULL until it is read; "" for none. */
	const char *second_name;
	VEC(struct pmu_format) formats;

	/* Whether pmu_load() has set type, is_core, is_cpu_wide and cpus. */
	bool is_loaded;
	uint32_t type;
	bool is_core, is_cpu_wide;
	id_list cpus; /* an uncore PMU's, or one kind of core's on a hybrid CPU */
};

typedef VEC(struct pmu *) pmu_list;

/* A cache of what has been read about this machine's events. */
struct pmu_set {
	struct arena arena;
	/* Those met so far; all of sysfs, once has_all; the core PMUs, once has_cores. */
	pmu_list known, all, cores;
	bool has_all, has_cores;
	/* The mount point; NULL until tracefs_find(). */
	const char *tracefs;
	struct vendor_tables *tables;
	struct libpfm *libpfm;
};

/* @list's set, made on first use. NULL when memory runs out. */
struct pmu_set *pmu_set_of(struct event_list *list);
/* Leaves set->tables and set->libpfm to the caller, event_list_release(). */
void pmu_set_free(struct pmu_set *set);

/* *@pmu is NULL if none has exactly that name. */
MUST_USE struct perch_error *pmu_find(struct pmu_set *set, const char *name, struct pmu **pmu);
/* Fills set->all, in the order of their names. */
MUST_USE struct perch_error *pmu_find_all(struct pmu_set *set);
/* Fills set->cores: none without hardware counters, several on a hybrid CPU. */
MUST_USE struct perch_error *pmu_find_cores(struct pmu_set *set);
/* Adds the PMU named @pattern; else those whose names match it; else those whose aliases do. */
MUST_USE struct perch_error *pmu_find_matching(struct pmu_set *set, const char *pattern,
					       pmu_list *found);
/* Whether @name is @pattern, apart from "uncore_" and an instance's number, or fits its glob. */
bool pmu_name_matches(const char *pattern, const char *name);

MUST_USE struct perch_error *pmu_load(struct pmu_set *set, struct pmu *pmu);
/* Whether the PMU has the file whose path joins the three parts. It opens nothing. */
bool pmu_has_file(const struct pmu *pmu, const char *folder, const char *name, const char *suffix);
/* The text of that file, trimmed. It lasts as long as @set. */
MUST_USE struct perch_error *pmu_read_file(struct pmu_set *set, const struct pmu *pmu,
					   const char *folder, const char *name, const char *suffix,
					   char **text);
/* Adds the names of the PMU's terms, unsorted. */
MUST_USE struct perch_error *pmu_format_files(struct pmu_set *set, const struct pmu *pmu,
					      name_list *files);
/* Sets config and mask from "config1:0-7,32-35", which it cuts up. False if it is not like that. */
bool pmu_format_parse(char *text, struct pmu_format *format);
/* The mask is 0 if the PMU has no such term. */
MUST_USE struct perch_error *pmu_format(struct pmu_set *set, struct pmu *pmu, const char *term,
					struct pmu_format *format);
