/*
 * symbol/folded.h: folded code, which several functions share because a linker or compiler found
 * them identical.
 *
 * Its symbol is called "a | b [folded]", or "a | b | c | 9 more [folded]".
 */
#pragma once

#include "symbol/symbols.h"
#include "symbol/table.h"

#define FOLDED_SEPARATOR " | "
#define FOLDED_MARK " [folded]"

/*
 * Sets *@name, with its functions still mangled, if @entry's code is folded: free() it. Leaves it
 * alone if the other symbols there are only aliases. The caller does not hold @dso's lock.
 */
MUST_USE struct perch_error *folded_name(struct dso *dso, const struct table *table,
					 const struct table_entry *entry, char **name);
/* Whether the function @mangled is one of those at @entry's address. */
bool folded_includes(const struct table *table, const struct table_entry *entry,
		     const char *mangled);
bool is_folded_name(const char *name);
/* demangle_or_fail() for such a name. */
MUST_USE struct perch_error *folded_demangle(const char *name, char **plain);

/*
 * Iterates over such a name: gives the length of the function at *@rest, and moves past it. 0 at
 * the end.
 */
size_t folded_next(const char **rest);
