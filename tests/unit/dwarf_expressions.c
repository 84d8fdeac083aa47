/* Each operation of a DWARF expression, with the result that section 2.5.1 of DWARF 5 gives it. */
#include <dwarf.h>

#include "unit.h"
#include "unwind/evaluate.h"

#define CODE(...) \
	(struct span) \
	{ \
		(const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }) \
	}
#define GIVES(wanted, ...) \
	do { \
		uint64_t result; \
		assert_true(evaluate(CODE(__VA_ARGS__), NULL, &result)); \
		assert_int_equal(result, (uint64_t)(wanted)); \
	} while (0)
#define FAILS(...) assert_false(evaluate(CODE(__VA_ARGS__), NULL, &(uint64_t){ 0 }))
#define MINUS(number) DW_OP_const1s, (uint8_t)(0 - (number))
#define ONE_TWO_THREE DW_OP_lit1, DW_OP_lit2, DW_OP_lit3
/* Turns the top three entries into decimal digits, the topmost first. */
#define DIGITS DW_OP_lit10, DW_OP_mul, DW_OP_plus, DW_OP_lit10, DW_OP_mul, DW_OP_plus

/* Only register 7 is known, and points at a copy of ten bytes. */
static bool evaluate(struct span code, const uint64_t *first, uint64_t *result)
{
	struct unwind_state state = { &arch_x86_64, CODE(1, 2, 3, 4, 5, 6, 7, 8, 9, 0xfa), 0x1000 };

	unwind_set(&state, 7, 0x1000);
	return unwind_evaluate(code, &state, first, result);
}

TEST(constants)
{
	GIVES(31, DW_OP_lit31);
	GIVES(0xfe, DW_OP_const1u, 0xfe);
	GIVES(-2, DW_OP_const1s, 0xfe);
	GIVES(0xfffe, DW_OP_const2u, 0xfe, 0xff);
	GIVES(-2, DW_OP_const2s, 0xfe, 0xff);
	GIVES(0xfffffffe, DW_OP_const4u, 0xfe, 0xff, 0xff, 0xff);
	GIVES(-2, DW_OP_const4s, 0xfe, 0xff, 0xff, 0xff);
	GIVES(0x0807060504030201, DW_OP_const8u, 1, 2, 3, 4, 5, 6, 7, 8);
	GIVES(INT64_MIN, DW_OP_const8s, 0, 0, 0, 0, 0, 0, 0, 0x80);
	GIVES(300, DW_OP_constu, 0xac, 0x02);
	GIVES(-300, DW_OP_consts, 0xd4, 0x7d);
	FAILS(DW_OP_const4u, 1, 2, 3);
}

TEST(registers_and_memory)
{
	GIVES(0xff8, DW_OP_breg7, 0x78);
	GIVES(0x1008, DW_OP_bregx, 7, 8);
	GIVES(0xfa09080706050403, DW_OP_breg7, 2, DW_OP_deref);
	GIVES(0xfa09, DW_OP_breg7, 8, DW_OP_deref_size, 2);
	FAILS(DW_OP_breg6, 0);
	FAILS(DW_OP_bregx, 7 + 64, 0);
	FAILS(DW_OP_breg7, 3, DW_OP_deref);
	FAILS(DW_OP_breg7, 0x7f, DW_OP_deref);
	FAILS(DW_OP_breg7, 0, DW_OP_deref_size, 9);
}

TEST(the_stack)
{
	uint64_t sum;

	GIVES(321, ONE_TWO_THREE, DW_OP_nop, DIGITS);
	GIVES(332, ONE_TWO_THREE, DW_OP_dup, DIGITS);
	GIVES(232, ONE_TWO_THREE, DW_OP_over, DIGITS);
	GIVES(132, ONE_TWO_THREE, DW_OP_pick, 2, DIGITS);
	GIVES(231, ONE_TWO_THREE, DW_OP_swap, DIGITS);
	GIVES(213, ONE_TWO_THREE, DW_OP_rot, DIGITS);
	GIVES(2, ONE_TWO_THREE, DW_OP_drop);
	FAILS(DW_OP_nop);
	FAILS(ONE_TWO_THREE, DW_OP_pick, 3);
	FAILS(DW_OP_lit1, DW_OP_lit2, DW_OP_rot);
	assert_true(evaluate(CODE(DW_OP_plus_uconst, 2), &(uint64_t){ 40 }, &sum));
	assert_int_equal(sum, 42);
}

TEST(arithmetic)
{
	GIVES(-3, DW_OP_lit2, DW_OP_lit5, DW_OP_minus);
	GIVES(-3, MINUS(7), DW_OP_lit2, DW_OP_div);
	GIVES(INT64_MIN, DW_OP_const8s, 0, 0, 0, 0, 0, 0, 0, 0x80, MINUS(1), DW_OP_div);
	GIVES(2, DW_OP_lit17, DW_OP_lit5, DW_OP_mod);
	GIVES(8, DW_OP_lit12, DW_OP_lit10, DW_OP_and);
	GIVES(14, DW_OP_lit12, DW_OP_lit10, DW_OP_or);
	GIVES(6, DW_OP_lit12, DW_OP_lit10, DW_OP_xor);
	GIVES(24, DW_OP_lit3, DW_OP_lit3, DW_OP_shl);
	GIVES(0, DW_OP_lit3, DW_OP_const1u, 64, DW_OP_shl);
	GIVES(INT64_MAX, MINUS(2), DW_OP_lit1, DW_OP_shr);
	GIVES(-4, MINUS(8), DW_OP_lit1, DW_OP_shra);
	GIVES(-5, DW_OP_lit5, DW_OP_neg);
	GIVES(-6, DW_OP_lit5, DW_OP_not);
	GIVES(5, MINUS(5), DW_OP_abs);
	GIVES(5, DW_OP_lit5, DW_OP_abs);
	FAILS(DW_OP_lit1, DW_OP_lit0, DW_OP_div);
	FAILS(DW_OP_lit1, DW_OP_lit0, DW_OP_mod);
	FAILS(DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa);
}

TEST(comparisons_are_signed)
{
	for (int left = -1; left <= 1; left++) {
		GIVES(left == 0, MINUS(-left), DW_OP_lit0, DW_OP_eq);
		GIVES(left != 0, MINUS(-left), DW_OP_lit0, DW_OP_ne);
		GIVES(left < 0, MINUS(-left), DW_OP_lit0, DW_OP_lt);
		GIVES(left <= 0, MINUS(-left), DW_OP_lit0, DW_OP_le);
		GIVES(left > 0, MINUS(-left), DW_OP_lit0, DW_OP_gt);
		GIVES(left >= 0, MINUS(-left), DW_OP_lit0, DW_OP_ge);
	}
}

TEST(jumps)
{
	GIVES(1, DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2);
	GIVES(1, DW_OP_lit1, DW_OP_lit9, DW_OP_bra, 1, 0, DW_OP_lit2);
	GIVES(2, DW_OP_lit1, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit2);
	GIVES(0, DW_OP_lit9, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff);
	FAILS(DW_OP_lit1, DW_OP_skip, 1, 0);
	FAILS(DW_OP_lit1, DW_OP_skip, 0xfb, 0xff);
	FAILS(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff); /* for ever */
	FAILS(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff); /* and pushing */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(constants),
		cmocka_unit_test(registers_and_memory),
		cmocka_unit_test(the_stack),
		cmocka_unit_test(arithmetic),
		cmocka_unit_test(comparisons_are_signed),
		cmocka_unit_test(jumps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
