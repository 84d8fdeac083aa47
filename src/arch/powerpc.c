/* arch/powerpc.c: PowerPC: registers. */
#include "arch/table.h"

const struct arch arch_powerpc = {
	.name = "powerpc",
	.uname_patterns = { "ppc*", "powerpc*" },
	.elf_machine = EM_PPC64,
	.general_registers = FIRST_REGISTERS(43),
	.register_names = { THIRTY("r"), "r30", "r31", "nip", "msr", "orig_r3", "ctr", "link",
			    "xer", "ccr", "softe", "trap", "dar", "dsisr", "sier", "mmcra" },
};
