/*
 * arch/shape.h: how long an instruction is, and where it leads.
 *
 * This follows from the encoding's rules alone, so it holds for instructions that are newer than
 * the disassembler.
 */
#pragma once

#include "base/cursor.h"

enum shape_flow {
	FLOW_ON,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN
};

enum reference {
	REFERS_TO_NOTHING,
	REFERS_TO_CODE, /* its last operand is where it leads */
	REFERS_TO_DATA	/* an operand is relative to the instruction's address */
};

struct shape {
	uint8_t size; /* 0 if no instruction can start so */
	enum shape_flow flow;
	enum reference reference;
	uint64_t referent;
};

struct shape shape_of_x86_64(struct span code, uint64_t address);
struct shape shape_of_arm64(struct span code, uint64_t address);
