/* machine/guess.h: a step up a stack where no table vouches for one. Each guess is checked. */
#pragma once

#include "machine/unwinder.h"

enum {
	/* An address this far from the stack pointer is taken to be in some other stack. */
	LARGEST_STACK = 8 << 20
};

struct guess {
	struct unwinder *unwinder;
	const struct process *process;
	struct unwind_state *state;
	frame_id frame;		/* that the state is in */
	const frame_id *callee; /* NULL if the thread was interrupted in that frame */
	bool has_late_stack;	/* it was copied some instructions after the thread was there */
};

/* Each takes the step only if its result stands up. */
MUST_USE struct perch_error *guess_accept(const struct guess *guess,
					  const struct unwind_state *caller,
					  enum step_result *step);
MUST_USE struct perch_error *guess_caller(const struct guess *guess, enum step_result *step);
/* Whether the word at @slot in the stack can be the frame's return address. */
MUST_USE struct perch_error *guess_returns_by(const struct guess *guess, uint64_t slot, bool *can);
