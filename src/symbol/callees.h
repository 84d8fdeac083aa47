/*
 * symbol/callees.h: which of the functions that share folded code (folded.h) a call was meant for.
 *
 * Only DWARF knows, so the recorder looks it up and stores it, and readers pay nothing.
 */
#pragma once

#include "symbol/symbols.h"

/*
 * For the recorder. If the call whose last byte is at @offset leads to folded code that
 * dso_symbol() has returned, looks up the callee, for symbols_store().
 */
MUST_USE struct perch_error *dso_study_call(struct dso *dso, uint64_t offset);

/* Whether the callee of any such call in the dso is known. */
bool dso_knows_callees(struct dso *dso);
/* The callee of the call whose last byte is at @offset; NULL if it is not known. */
const struct symbol *dso_callee(struct dso *dso, uint64_t offset);
