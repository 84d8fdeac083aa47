/* analysis/annotate/disassembler.h: an instruction's mnemonic and operands, from capstone. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"

struct disassembler;

/* Lasts until the next one is read. */
struct instruction {
	struct shape shape;
	const char *mnemonic, *operands; /* NULL if capstone does not know it */
};

/* Loads capstone. */
MUST_USE struct perch_error *disassembler_new(bool intel_syntax, struct disassembler **made);
void disassembler_free(struct disassembler *disassembler);

/* The first instruction of @code. @arch must be one whose code is disassembled. */
MUST_USE struct perch_error *disassembler_read(struct disassembler *disassembler,
					       const struct arch *arch, struct span code,
					       uint64_t address, struct instruction *instruction);
