/*
 * symbol/callees.h: which of the functions that share folded code a call was meant for.
 *
 * Only DWARF knows, so the recorder looks it up and stores it, and readers pay nothing.
 */
#pragma once

#include "symbol/symbols.h"

/* Looks into the call whose last byte is at @offset, if it leads to folded code that has been
 * named. */
MUST_USE struct perch_error *dso_study_call(struct dso *dso, uint64_t offset);

/* Whether the recording tells of any such call in the dso. */
bool dso_knows_callees(struct dso *dso);
/* NULL unless it tells of this one. */
const struct symbol *dso_callee(struct dso *dso, uint64_t offset);
