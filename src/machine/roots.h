/*
 * machine/roots.h: tells the root of a coroutine's stack from the result of wrong CFI.
 *
 * A coroutine's first function returns to 0, or to a "planted" address that follows no call. But
 * CFI that leaves out a push leads to such words too.
 */
#pragma once

#include "machine/guess.h"

/* Call it after a step out of @guess's frame, to @planted or, if that is NULL, to address 0. */
MUST_USE struct perch_error *root_check(const struct guess *guess, const frame_id *planted,
					bool *is_root);
