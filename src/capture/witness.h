/*
 * capture/witness.h: detects that a task's pinned counter lost the PMU for good.
 *
 * That stops its time_enabled too, and a child's copy fails unseen, so its own reading looks
 * complete. A witness is a dummy event that is enabled at the same times and cannot fail: its
 * time_enabled is the true one.
 */
#pragma once

#include "abi/attr.h"

/* The attr of a witness for a counter of @pinned, to be opened at the same site. */
struct attr witness_attr(const struct attr *pinned);
/* Its time_enabled in nanoseconds; 0 for a descriptor of -1. Read it just before its counter. */
uint64_t witness_read(int witness);
/* Whether a counter that was on for @enabled_ns has missed part of the witness's time. */
bool witness_saw_more(uint64_t witness_ns, uint64_t enabled_ns);
