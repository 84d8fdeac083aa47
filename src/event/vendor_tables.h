/* event/vendor_tables.h: this CPU's events and metrics, from the JSON in $PERCH_EVENTS_DIR. */
#pragma once

#include "event/pmu.h"

/* In these three structs, a text that the table does not give is "". */

struct vendor_event {
	const char *name;  /* in lower case */
	const char *pmu;   /* a pattern, as in PMU/EVENT/; "" for every core PMU */
	const char *terms; /* "event=0xc0,umask=0x1" */
	const char *summary, *description;
	const char *topic;	/* from its file's name */
	const char *scale_unit; /* "64Bytes" */
	bool per_package, is_deprecated;
};

struct vendor_metric {
	const char *name, *expression;
	const char *groups;		   /* separated by ';' */
	const char *scale_unit;		   /* "100%" */
	const char *summary, *description; /* BriefDescription and PublicDescription */
	const char *pmu;		   /* from Unit: "cpu_atom"; "" for every core PMU */
	const char *threshold, *constraint;
};

struct vendor_metric_group {
	const char *name, *description;
};

struct vendor_tables {
	/* Why there are no tables, as a clause for an error message; or NULL. */
	const char *absence;
	VEC(struct vendor_event) events;
	VEC(struct vendor_metric) metrics;
	VEC(struct vendor_metric_group) groups; /* only those that metricgroups.json describes */
};

/* Reads the tables on first use. They are empty if there are none, and last as long as @list. */
MUST_USE struct perch_error *event_list_vendor_tables(struct event_list *list,
						      const struct vendor_tables **tables);

/* Only for use inside event/. */

/* Sets set->tables. */
MUST_USE struct perch_error *vendor_tables_load(struct pmu_set *set);
void vendor_tables_free(struct vendor_tables *tables);
/* Adds the PMUs of this machine that count @event. */
MUST_USE struct perch_error *vendor_event_pmus(struct pmu_set *set,
					       const struct vendor_event *event, pmu_list *pmus);
