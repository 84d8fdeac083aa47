/*
 * symbol/unnamed.h: functions that have no symbol, found by the bounds of their FDEs in .eh_frame,
 * which stripping leaves. Private to src/symbol; callers hold the dso's lock.
 */
#pragma once

#include "base/hash.h"
#include "dwarf/cfi.h"
#include "symbol/symbols.h"
#include "symbol/table.h"

/* A zeroed one is empty. */
struct unnamed_functions {
	struct table stored; /* those that the recording carries, by offset */
	struct cfi_table eh_frame;
	bool has_read_eh_frame;
	struct map handed_out; /* a function's offset to its struct symbol */
};

/*
 * A symbol with no size ends at the next one. If the binary's local symbols are gone, that is many
 * functions later, so this ends it with its own. @table is finished, and by address.
 */
MUST_USE struct perch_error *unnamed_end_sizeless(struct dso *dso, struct table *table);
/* After dso_symbol() found none. Takes the lock itself. Leaves *@function alone if no FDE has it.
 */
MUST_USE struct perch_error *unnamed_find(struct dso *dso, uint64_t offset,
					  const struct symbol **function);
/* Adds those that were handed out to @table, by offset, and finishes it. */
MUST_USE struct perch_error *unnamed_list(const struct unnamed_functions *unnamed,
					  struct table *table);
void unnamed_release(struct unnamed_functions *unnamed);
