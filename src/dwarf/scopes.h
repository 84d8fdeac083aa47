/* dwarf/scopes.h: one unit's functions and the calls inlined in them, indexed as they are hit. */
#pragma once

#include "base/ranges.h"
#include "dwarf/range_list.h"

enum {
	DEEPEST_TREE = 512
};

/* A function, or one inlined call. */
struct dwarf_scope {
	struct dwarf_entry entry;
	uint32_t distance; /* scopes back to the one it was inlined in; 0 for a function */
	bool is_named;
	const char *name; /* for the caller to fill in */
};

struct function {
	struct dwarf_entry entry;
	VEC(struct dwarf_scope) scopes; /* itself first, and each before those inside it */
	struct ranges ranges;		/* of the inlined ones */
};

/* Set @unit and @code_start, and zero the rest. */
struct scopes {
	const struct dwarf_unit *unit;
	uint64_t code_start; /* code below this address was dropped by the linker */

	size_t range_count;
	bool met_limit; /* DEEPEST_TREE or MOST_RANGES */
	bool met_damage;
	enum {
		SOUGHT_NOTHING,
		SOUGHT_OUTER,
		SOUGHT_NESTED
	} sought;
	VEC(struct function) functions;
	struct ranges ranges;
};

/* The innermost scope at @address, or NULL. */
MUST_USE struct perch_error *scopes_find(struct scopes *scopes, uint64_t address,
					 struct dwarf_scope **scope);
/*
 * Finds the function that the source names in the call which returns to @return_address. The call
 * is sought in the function that contains @scope. *@callee has no layout if it is not found.
 */
MUST_USE struct perch_error *scopes_find_callee(struct scopes *scopes,
						const struct dwarf_scope *scope,
						uint64_t return_address,
						struct dwarf_entry *callee);
/* Adds each of @entry's ranges that is not below @scopes->code_start. */
MUST_USE struct perch_error *scopes_add_ranges(struct scopes *scopes,
					       const struct dwarf_entry *entry,
					       struct ranges *ranges, size_t item);
void scopes_release(struct scopes *scopes);
