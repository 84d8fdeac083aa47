/* unwind/tables.h: each object's call frame information, loaded on first use. Zeroed is empty. */
#pragma once

#include "base/hash.h"
#include "symbol/symbols.h"
#include "unwind/step.h"

struct unwind_tables {
	struct map by_object;
};

/* The rule for the code at @offset. @row is set too, for the kinds from RULE_FROM_SP on. */
MUST_USE struct perch_error *unwind_tables_find(struct unwind_tables *all,
						const struct unwind_arch *arch,
						struct object *object, uint64_t offset,
						struct rule *rule, struct row *row);
void unwind_tables_release(struct unwind_tables *all);
