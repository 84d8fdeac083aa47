/* Each architecture's table is complete, and decodes instructions as its manual has them. */
#include <elf.h>

#include "arch/x86_decode.h"
#include "unit.h"
#include "unwind/cfi_row.h"

#define CODE(text) ((struct span){ (const uint8_t *)(text), sizeof(text) - 1 })
#define ADDRESS_OF(name) &arch_##name,

TEST(every_table_has_what_its_features_need)
{
	const struct arch *all[] = { ARCHITECTURES(ADDRESS_OF) };

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		const struct arch *arch = all[i];
		const struct arch_unwinding *unwind = &arch->unwind;

		assert_ptr_equal(arch_from_elf(arch->elf_machine), arch);
		for (unsigned number = 0; number < 64; number++)
			if (arch->general_registers >> number & 1)
				assert_non_null(arch_register_name(arch, number));
		assert_int_equal(!arch->shape, !arch->call_sizes[0]);
		assert_int_equal(arch->call_sizes[COUNT_OF(arch->call_sizes) - 1], 0);
		assert_true(arch->shape || !arch->disassembly.comment_start);
		if (!arch_can_unwind(arch))
			continue;
		assert_true(arch->shape && unwind->pushed_in_plt && unwind->signal_frame_slot &&
			    unwind->signal_return.size);
		assert_in_range(unwind->pc, MAX(unwind->sp, unwind->return_column),
				CFI_COLUMNS - 1);
		for (unsigned column = 0; column <= unwind->pc; column++)
			assert_true(arch->general_registers >> arch_sampled_number(arch, column) &
				    1);
	}
}

TEST(an_unknown_machine_has_an_empty_table)
{
	assert_ptr_equal(arch_from_name("vax"), arch_from_elf(EM_VAX));
	assert_false(arch_can_unwind(arch_from_name("vax")));
	assert_ptr_equal(arch_from_name("arm64"), &arch_arm64);
	assert_ptr_equal(arch_from_name(NULL), arch_of_host());
}

static void assert_shape(struct shape shape, unsigned size, enum flow flow, int64_t distance)
{
	assert_int_equal(shape.size, size);
	assert_int_equal(shape.flow, flow);
	assert_int_equal(shape.reference ? shape.distance : 0, distance);
}

TEST(instructions_lead_where_they_say)
{
	assert_shape(arch_x86_64.shape(CODE("\x74\xfc")), 2, FLOW_BRANCH, -2); /* je */
	assert_shape(arch_x86_64.shape(CODE("\xff\x25\x10\0\0\0")), 6, FLOW_JUMP,
		     22);						/* jmp *16(%rip) */
	assert_shape(arch_x86_64.shape(CODE("\x06")), 0, FLOW_TRAP, 0); /* push %es */
	assert_shape(arch_i386.shape(CODE("\xe8\1\0\0\0")), 5, FLOW_CALL, 6);
	assert_shape(arch_arm64.shape(CODE("\xff\xff\xff\x97")), 4, FLOW_CALL, -4); /* bl */
	assert_shape(arch_arm64.shape(CODE("\x40\0\0\xb4")), 4, FLOW_BRANCH, 8);    /* cbz */
	assert_shape(arch_arm64.shape(CODE("\0\0\x20\xd4")), 4, FLOW_TRAP, 0);	    /* brk */
}

TEST(an_apx_register_is_not_taken_for_rbp)
{
	assert_int_equal(x86_decode(CODE("\x5d")).reg, X86_RBP);    /* pop %rbp */
	assert_int_equal(x86_decode(CODE("\xd5\x10\x5d")).reg, 21); /* pop %r21 */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_table_has_what_its_features_need),
		cmocka_unit_test(an_unknown_machine_has_an_empty_table),
		cmocka_unit_test(instructions_lead_where_they_say),
		cmocka_unit_test(an_apx_register_is_not_taken_for_rbp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
