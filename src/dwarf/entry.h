/* dwarf/entry.h: the attributes of DWARF's entries, and walks of their tree. */
#pragma once

#include "dwarf/file.h"

/* An attribute's value. If it has none, these give false or NULL and set nothing. */
bool dwarf_entry_value(const struct dwarf_entry *entry, unsigned name, struct dwarf_value *value);
bool dwarf_entry_number(const struct dwarf_entry *entry, unsigned name, uint64_t *number);
/* False too for a plain number, which DW_AT_high_pc may be. */
bool dwarf_entry_address(const struct dwarf_entry *entry, unsigned name, uint64_t *address);
const char *dwarf_entry_text(const struct dwarf_entry *entry, unsigned name);
bool dwarf_entry_has(const struct dwarf_entry *entry, unsigned name);
/* Moves to the entry that an attribute refers to. Its layout is NULL if there is none. */
MUST_USE struct perch_error *dwarf_entry_follow(struct dwarf_entry *entry, unsigned name);
/* The same, to the entry that this one completes: its abstract origin or its specification. */
MUST_USE struct perch_error *dwarf_entry_go_to_origin(struct dwarf_entry *entry);
/* The mangled name, or else the plain one, from the entry or its origins; or NULL. */
MUST_USE struct perch_error *dwarf_function_name(struct dwarf_entry entry, const char **name);

enum {
	MOST_ORIGINS = 16
};

/* Fetches enough for the entry, or the unit's header and root, at @start. */
void dwarf_fetch_entry(const struct dwarf_file *opened, const uint8_t *start);
/* Call it before a walk in @unit. Safe on any thread. */
MUST_USE struct perch_error *dwarf_unit_fetch(const struct dwarf_unit *unit);

/* Goes through a unit's entries, only ever forward. Damage ends it. */
struct dwarf_walk {
	const struct dwarf_unit *unit;
	struct cursor c;
	bool met_damage;
};

/* At the first child of @parent, if it has any. */
struct dwarf_walk dwarf_walk_into(const struct dwarf_entry *parent);
/*
 * Gives the next entry, or false at the end of a list of children. If the entry has children, they
 * come next: walk them to their end, or skip them.
 */
bool dwarf_walk_next(struct dwarf_walk *walk, struct dwarf_entry *entry);
/* Passes over any children of @entry, which the walk has just given. */
void dwarf_walk_skip(struct dwarf_walk *walk, const struct dwarf_entry *entry);
