/* unwind/x86_decode.h: an x86-64 instruction's length, and the fields that an unwinder needs. */
#pragma once

#include "unwind/code.h"

enum {
	X86_LONGEST = 15,
	X86_RSP = 4, /* as instructions number the registers */
	X86_RBP = 5,
	X86_NO_REGISTER = 16,
};

struct x86_instruction {
	struct control_transfer control;
	uint16_t opcode; /* plus 0x100 after 0f, 0x200 after 0f 38, 0x300 after 0f 3a */
	bool is_wide;	 /* REX.W */
	uint8_t reg;	 /* the ModRM byte's, or else the one in the opcode's low bits */
	/* The other operand: a register, or else the memory at base + displacement. */
	uint8_t rm, base;
	bool is_rip_relative;
	int32_t displacement;
	int64_t immediate;
};

/* Bytes that are too few give FLOW_TRAP and a size of 0. */
struct x86_instruction x86_decode(struct span bytes);
