/*
 * unwind/step.h: one step up a stack, from a frame's registers to its caller's.
 *
 * A CFI row is large and slow to find. Nearly every row reduces to a small "rule", which is kept
 * for each frame; the few others are looked up again when they are needed.
 */
#pragma once

#include "unwind/state.h"

enum rule_kind {
	RULE_UNKNOWN,	    /* not looked up yet */
	RULE_NONE,	    /* the dso or the caller's stack is out of reach: no guess can help */
	RULE_FRAME_POINTER, /* the code has no call frame information */
	RULE_ROOT,	    /* the outermost frame: it has no caller */
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_ROW,	 /* too complex for a rule: use the CFI row */
	RULE_SIGNAL_ROW, /* likewise, in a signal trampoline */
	RULE_CLONE_ROW,	 /* in clone(): the parent's row; the child, which gets 0, is a root */
};

/* How far a step by a rule can be believed. From TRUST_GUESS on, its result must be checked. */
enum rule_trust {
	TRUST_FULL,
	TRUST_INTERRUPTS, /* in full, but no call led here: a runtime diverted the thread */
	TRUST_GUESS,
	TRUST_SWITCHES, /* the function may have moved to another stack */
	TRUST_STARTS,	/* or to a new one, on which nothing called it */
};

/* Which instruction comes before a return address. */
enum call_kind {
	CALL_UNKNOWN, /* not looked up yet */
	CALL_NONE,
	CALL_PLANTED, /* no call, but a function starts there, as makecontext() arranges */
	CALL_UNSEEN,  /* the code is generated, or out of reach */
	CALL_INDIRECT,
	CALL_DIRECT,
};

/* The CFA is sp or fp, by @kind, plus @cfa_offset. */
struct rule {
	uint8_t kind;		 /* enum rule_kind */
	uint8_t trust;		 /* enum rule_trust */
	uint8_t call;		 /* enum call_kind, if the frame is a caller's */
	bool sets_frame_pointer; /* learnt from a stack, for code that cannot be read */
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
/* Steps to a caller that was found in some other way. The frame pointer keeps its value. */
enum step_result step_to(struct unwind_state *state, uint64_t sp, uint64_t address);
enum step_result step_by_row(struct unwind_state *state, const struct cfi_row *row);
