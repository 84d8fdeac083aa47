/* unwind/evaluate.h: the DWARF expressions that call frame information may hold. */
#pragma once

#include "unwind/state.h"

/* *@first is pushed beforehand, unless @first is NULL. False if there is no result. */
bool unwind_evaluate(struct span expression, struct unwind_state *state, const uint64_t *first,
		     uint64_t *result);
