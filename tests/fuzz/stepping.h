/* For targets with call frame information: one step in each way, on a made-up stack. */
#pragma once

#include "named_file.h"
#include "unwind/tables.h"

static inline void step_from(struct unwind_tables *tables, const struct arch *arch, struct dso *dso,
			     uint64_t offset)
{
	const uint64_t bottom = 0x7000;
	static uint64_t stack[128];
	struct unwind_state state = { .arch = arch,
				      .stack = { (const uint8_t *)stack, sizeof(stack) },
				      .stack_start = bottom,
				      .address_mask = UINT64_MAX,
				      .is_sp_exact = offset & 1 };
	struct rule rule;
	struct cfi_row row;

	for (size_t i = COUNT_OF(stack); !stack[0] && i--;)
		stack[i] = bottom + i * 40 % sizeof(stack);
	for (unsigned column = 0; column <= arch->unwind.pc; column++)
		unwind_set(&state, column, bottom + column * sizeof(*stack));

	struct unwind_state by_rule = state;

	must(unwind_tables_find(tables, arch, &(struct code_position){ dso, offset, offset % 2 },
				&rule, &row));
	if (rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP)
		step_by_rule(&by_rule, &rule);
	if (rule.kind >= RULE_FROM_SP)
		step_by_row(&state, &row);
	else
		step_by_frame_pointer(&state);
}
