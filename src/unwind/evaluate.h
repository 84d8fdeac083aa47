/* unwind/evaluate.h: the DWARF expressions that call frame information may hold. */
#pragma once

#include "unwind/state.h"

/* @first, unless it is NULL, is pushed before the start. False if there is no result. */
bool unwind_evaluate(struct span expression, struct unwind_state *state, const uint64_t *first,
		     uint64_t *result);
