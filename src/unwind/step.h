/* unwind/step.h: from one frame's registers to its caller's. */
#pragma once

#include "unwind/state.h"

enum rule_kind {
	RULE_UNKNOWN,	    /* not looked up yet */
	RULE_NONE,	    /* the dso or the caller's stack is out of reach: no guess can help */
	RULE_FRAME_POINTER, /* the code has no call frame information */
	RULE_ROOT,
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_ROW, /* it takes the whole row */
	RULE_SIGNAL_ROW,
	RULE_CLONE_ROW, /* the parent's; the new thread, whose result is 0, has no caller */
};

/* How far a step by a rule can be believed. From TRUST_GUESS on, its result must be checked. */
enum rule_trust {
	TRUST_FULL,
	TRUST_INTERRUPTS, /* in full, but no call led here: a runtime diverted the thread */
	TRUST_GUESS,
	TRUST_SWITCHES, /* the function may have moved to another stack */
	TRUST_STARTS,	/* or to a new one, on which nothing called it */
};

/* What comes before a return address. */
enum call_kind {
	CALL_UNKNOWN, /* not looked up yet */
	CALL_NONE,
	CALL_PLANTED, /* none either, but a function starts there, as makecontext() arranges */
	CALL_UNSEEN,  /* the code is generated, or out of reach */
	CALL_INDIRECT,
	CALL_DIRECT,
};

/* What nearly every row comes down to, small enough to keep for each frame. */
struct rule {
	uint8_t kind;
	uint8_t trust;
	uint8_t call;		 /* that ends with the frame's byte, if that is a caller's */
	bool sets_frame_pointer; /* as a stack has shown, of code that cannot be read */
	int32_t cfa_offset;
	int32_t fp_offset, return_offset; /* from the CFA; 0 if it is still in its register */
};

_Static_assert(sizeof(struct rule) == 16, "four rules share a cache line");

enum step_result {
	STEP_DONE,
	STEP_ROOT,
	STEP_FAILED, /* state->left_the_copy tells whether that is why */
};

struct rule rule_from_row(const struct arch *arch, const struct cfi_row *row);
/* For RULE_FROM_SP and RULE_FROM_FP. Afterwards only pc, sp and fp are known. */
enum step_result step_by_rule(struct unwind_state *state, const struct rule *rule);
enum step_result step_by_frame_pointer(struct unwind_state *state);
/* To a caller that was found in some other way. The frame pointer stays. */
enum step_result step_to(struct unwind_state *state, uint64_t sp, uint64_t address);
enum step_result step_by_row(struct unwind_state *state, const struct cfi_row *row);
