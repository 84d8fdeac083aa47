/*
 * symbol/familiar.h: the name by which programmers know a function of a program or library.
 *
 * perf's choice among aliases often falls on an internal one: __GI___getdents64 for getdents64,
 * cfree@GLIBC_2.2.5 for free. Private to src/symbol.
 */
#pragma once

#include "base/arena.h"
#include "symbol/symbols.h"
#include "symbol/table.h"

/* The most familiar of the symbols that share @entry's code, which may be @entry itself. */
const struct table_entry *familiar_alias(const struct table *table,
					 const struct table_entry *entry);
/*
 * dso_shown_name(), less a symbol version and glibc's internal prefix. Leaves *@shown alone if the
 * dso's names are to be kept as they are, or if @name is @exact and has neither.
 */
MUST_USE struct perch_error *familiar_name(struct dso *dso, struct arena *arena, const char *name,
					   const char *exact, const char **shown);
bool familiar_locations_differ(const struct dso *dso, const struct source_locations *locations);
/* If they do, gives inlined functions their familiar names. The caller holds the dso's lock. */
MUST_USE struct perch_error *familiar_locations(struct dso *dso,
						struct source_locations *locations);
