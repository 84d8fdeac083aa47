/*
 * runtime/python/outside.h: Python's frames without BPF, by reading the process from outside.
 *
 * Such a read is of a later moment, so it is a sample's stack only if the thread is asleep. But the
 * evaluator keeps its instruction pointer in a register, so a sample itself shows which code each
 * call of the evaluator is running. The reads serve to name that code, and to find its callers.
 */
#pragma once

#include "runtime/python/codes.h"
#include "runtime/runtime.h"

struct python_outside;

/* The arguments must outlive it. */
MUST_USE struct perch_error *python_outside_new(const struct python_target *target,
						struct runtime *runtime, struct python_codes *codes,
						struct python_outside **outside);
void python_outside_free(struct python_outside *outside);

/* The thread's stack as it is now, which lasts until the next call. */
MUST_USE struct perch_error *python_outside_read(struct python_outside *outside, int32_t tid,
						 const struct python_stack **stack);
/*
 * The frames of one call of the evaluator, which is at @position in @mixed, that can be shown to
 * belong to it. They have no mark, and stack->end is PYTHON_WHOLE if they are all that the call
 * has.
 */
MUST_USE struct perch_error *python_outside_prove(struct python_outside *outside,
						  const struct mixed_stack *mixed,
						  uint32_t position,
						  const struct python_stack **stack);
