/*
 * machine/guess.h: steps up a stack where CFI is missing or doubtful.
 *
 * A guessed return address is accepted only after a check of the code there: normally it must
 * follow a call that can lead to the current frame.
 */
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
	frame_id frame;		/* the one that @state is in */
	const frame_id *callee; /* NULL if the thread was interrupted in that frame */
	bool has_late_stack;	/* the stack was copied some instructions after the ip */
};

/* Moves @guess->state to @caller if that passes the check. *@step says whether it did. */
MUST_USE struct perch_error *guess_accept(const struct guess *guess,
					  const struct unwind_state *caller,
					  enum step_result *step);
/* Likewise, with a caller from the frame pointer, the link register or a search of the stack. */
MUST_USE struct perch_error *guess_caller(const struct guess *guess, enum step_result *step);
/* Whether the word at @slot in the stack can be the frame's return address. */
MUST_USE struct perch_error *guess_returns_by(const struct guess *guess, uint64_t slot, bool *can);
