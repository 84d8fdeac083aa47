/* analysis/annotate/code.h: finds a function's bytes, or the reason why they cannot be had. */
#pragma once

#include "arch/arch.h"
#include "symbol/binary.h"

struct function_code {
	struct dso *dso;
	const struct symbol *symbol;
	struct elf_file *file; /* NULL for a JIT's code */
	const struct arch *arch;
	uint64_t address; /* of its start: as objdump has it, if that can be known */
	struct span bytes;
	const char *why_not; /* cause and remedy; NULL if it has bytes */
};

/* @recorded is the recording's architecture, which is that of any JIT's code. */
MUST_USE struct perch_error *code_find(struct function_code *code, struct dso *dso,
				       const struct symbol *symbol, const struct arch *recorded);
