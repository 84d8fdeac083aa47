/* stream/stages/blocked_stack.h: the user stack of a sleeping thread, read from outside it. */
#pragma once

#include "abi/sample.h"

enum blocked_state {
	BLOCKED_UNKNOWN, /* it has gone, or we may not look */
	BLOCKED_NOT,
	BLOCKED_THERE,
};

/* Only the program counter and the stack pointer can be had. A zeroed one is empty. */
struct blocked_stack {
	uint64_t sp, pc;
	uint64_t sampled[2]; /* the same, in the order that a sample has them */
	struct bytes copy;
};

MUST_USE struct perch_error *blocked_stack_read(struct blocked_stack *stack, int32_t pid,
						int32_t tid, enum blocked_state *state);
/* Points @sample at these registers and this copy of the stack. */
void blocked_stack_lend(struct blocked_stack *stack, struct sample *sample);
/* Whether the thread is still where it was read. If not, it may have run during the read. */
bool blocked_stack_holds(const struct blocked_stack *stack, int32_t pid, int32_t tid);
