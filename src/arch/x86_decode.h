/* arch/x86_decode.h: an x86-64 instruction's shape, and the operands that an unwinder follows. */
#pragma once

#include "arch/arch.h"

/* As instructions number the registers, which is not as DWARF or the kernel does. */
enum {
	X86_RSP = 4,
	X86_RBP = 5,
	X86_NO_REGISTER = 32,
};

/* After a VEX, EVEX or XOP prefix, the registers' numbers lack their upper bits. */
struct x86_instruction {
	struct shape shape;
	uint16_t opcode; /* plus 0x100 times its map: 1 after 0f, 2 after 0f 38, 3 after 0f 3a... */
	bool is_wide;	 /* REX.W */
	uint8_t reg;	 /* from the ModRM byte, or else from the opcode's low bits */
	/* The other operand: register @rm, or memory at @base + @displacement (no index). */
	uint8_t rm, base;
	int32_t displacement;
	int64_t immediate; /* 0 unless it has 1 or 4 bytes */
};

/* The first instruction in @code, in 64-bit mode. */
struct x86_instruction x86_decode(struct span code);
