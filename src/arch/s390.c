/* arch/s390.c: IBM Z: registers and symbols. */
#include "arch/table.h"

const struct arch arch_s390 = {
	.name = "s390",
	.uname_patterns = { "s390*" },
	.elf_machine = EM_S390,
	.general_registers = FIRST_REGISTERS(34),
	.register_names = { SIXTEEN("R"), SIXTEEN("FP"), "MASK", "PC" },
	.plt = { .header_size = 32, .entry_size = 32 },
};
