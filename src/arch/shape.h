/*
 * arch/shape.h: an instruction's shape: how long it is, and where execution goes after it.
 *
 * The shape follows from the encoding's rules alone, so it is right even for instructions that are
 * newer than the disassembler.
 */
#pragma once

#include "base/cursor.h"

enum flow {
	FLOW_NEXT, /* to the next instruction */
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* a conditional jump */
	FLOW_RETURN,
	FLOW_TRAP, /* it always faults, or it is no instruction */
};

/* What lies at an address that an instruction gives relative to its own. */
enum reference {
	REFERS_TO_NOTHING,
	REFERS_TO_CODE, /* the target of a direct call or jump, which is its last operand */
	REFERS_TO_DATA
};

struct shape {
	uint8_t size; /* in bytes; 0 if the bytes are invalid or too few */
	enum flow flow;
	enum reference reference;
	int64_t distance; /* from the instruction's first byte to what it refers to */
};

#define NO_INSTRUCTION ((struct shape){ .flow = FLOW_TRAP })

static inline bool flow_is_jump(enum flow flow)
{
	return flow == FLOW_JUMP || flow == FLOW_BRANCH;
}

/* For a call or a jump: whether it takes its target from a register or from memory. */
static inline bool shape_is_indirect(struct shape shape)
{
	return shape.reference != REFERS_TO_CODE;
}
