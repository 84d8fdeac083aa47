/* arch/arch.h: each architecture's numbering of sampled registers. */
#pragma once

#include "base/macros.h"

enum arch {
	ARCH_OTHER,
	ARCH_X86,
	ARCH_ARM64,
	ARCH_ARM,
	ARCH_POWERPC,
	ARCH_S390,
	ARCH_RISCV
};

/* From a machine's name as uname(2) gives it; NULL is ARCH_OTHER. */
enum arch arch_from_name(const char *machine);
enum arch arch_of_host(void);
/* "AX", "x0"...; NULL if bit @number of a register mask means nothing there. */
const char *arch_register_name(enum arch arch, unsigned number);
/* The general registers that a 64-bit kernel lets us sample. */
uint64_t arch_register_mask(enum arch arch);
