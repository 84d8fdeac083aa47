/*
 * machine/roots.h: tells a coroutine's root from the result of wrong call frame information.
 *
 * A coroutine's first function returns to 0, or to an address that follows no call. But a table
 * that leaves out a push finds such words too.
 */
#pragma once

#include "machine/guess.h"

/* The state has stepped out of @guess's frame: to @planted or, if that is NULL, to 0. */
MUST_USE struct perch_error *root_check(const struct guess *guess, const frame_id *planted,
					bool *is_root);
