/*
 * runtime/node/leaf.h: whether V8's code has a frame at some instruction.
 *
 * It has no CFI. Its prologues may come late or never, and it holds its return address in a
 * register while it pushes or drops arguments. So its instructions are followed from there on,
 * until one shows what the state must have been.
 */
#pragma once

#include "arch/arch.h"

enum {
	V8_LONGEST_CALL = 8
};

struct v8_return {
	enum {
		V8_RETURN_IN_FRAME, /* the frame pointer is its own. Otherwise, it is its caller's
				     */
		V8_RETURN_ON_STACK, /* at @index words from the stack pointer */
		V8_RETURN_IN_REGISTER, /* that DWARF numbers @index */
		V8_RETURN_LOST,
	} place : 8;
	int8_t index;
};

struct v8_text {
	/* Some bytes from @address on, which last until the next call; none if they are unknown. */
	struct span (*at)(struct v8_text *text, uint64_t address);
	bool has_tail_calls; /* an indirect jump is likely to be one */
};

struct v8_return v8_find_return(const struct arch *arch, struct v8_text *text, uint64_t pc);
/* Whether a call ends at byte @end of @code. */
bool v8_ends_with_call(const struct arch *arch, struct span code, size_t end);
/* Whether the call that returns to @code came before its caller's prologue. */
bool v8_precedes_prologue(const struct arch *arch, struct span code);
