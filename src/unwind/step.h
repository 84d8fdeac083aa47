/* unwind/step.h: from one frame's registers to its caller's. */
#pragma once

#include "unwind/state.h"

enum rule_kind {
	RULE_UNKNOWN,	    /* not looked up yet */
	RULE_NONE,	    /* the object is out of reach, so even a guess could be wrong */
	RULE_FRAME_POINTER, /* the code has no call frame information */
	RULE_ROOT,
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_ROW, /* it takes the whole row */
	RULE_SIGNAL_ROW,
	RULE_CLONE_ROW, /* the parent's; the new thread, whose result is 0, has no caller */
};

/* What nearly every row comes down to, small enough to keep for each frame. */
struct rule {
	uint8_t kind;
	int32_t cfa_offset;
	int32_t fp_offset, return_offset; /* from the CFA; 0 if it is still in its register */
};

_Static_assert(sizeof(struct rule) == 16, "four rules share a cache line");

enum step {
	STEP_DONE,
	STEP_ROOT,
	STEP_FAILED, /* state->left_the_copy tells whether that is why */
};

struct rule rule_from_row(const struct unwind_arch *arch, const struct row *row);
/* For RULE_FROM_SP and RULE_FROM_FP. Afterwards only pc, sp and fp are known. */
enum step step_by_rule(struct unwind_state *state, const struct rule *rule);
enum step step_by_frame_pointer(struct unwind_state *state);
enum step step_by_row(struct unwind_state *state, const struct row *row);
