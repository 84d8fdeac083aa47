/* event/vendor_entry.h: turns one object of a vendor's JSON table into an event or a metric. */
#pragma once

#include <jansson.h>

#include "event/vendor_tables.h"

struct entry_context {
	struct arena *arena;
	struct vendor_tables *tables;
	const char *topic;
	const char *core_pmu; /* the one kind of core that the table is for, or "" */
};

/* Keys are matched in any case. NULL if it is absent. */
json_t *vendor_entry_field(json_t *entry, const char *key);
/*
 * Adds the event or metric that @entry describes, if any. Fields that it lacks come from @standard,
 * the entry that its ArchStdEvent names, which may be NULL.
 */
MUST_USE struct perch_error *vendor_entry_add(const struct entry_context *context, json_t *entry,
					      json_t *standard);
