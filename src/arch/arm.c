/* arch/arm.c: 32-bit Arm: registers and symbols. */
#include "arch/table.h"

const struct arch arch_arm = {
	.name = "arm",
	.uname_patterns = { "arm*" },
	.elf_machine = EM_ARM,
	.general_registers = FIRST_REGISTERS(16),
	.register_names = { TEN("r"), "r10", "fp", "ip", "sp", "lr", "pc" },
	.plt = { .header_size = 20, .entry_size = 12 },
	.mapping_symbols = MAPPING_SYMBOLS_DOTTED,
	.has_thumb_bit = true,
};
