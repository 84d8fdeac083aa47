/* Shares are printed as printf would print them. */
#include "output/percent.h"

#include <stdio.h>

#include "unit.h"

static void assert_as_printf(double percent, int width)
{
	AUTO(output_release) struct output out = output_to(OUTPUT_TO_MEMORY);
	size_t columns = percent_print(&out, percent, width, false);
	char expected[64];

	assert_int_equal(columns, snprintf(expected, sizeof(expected), "%*.2f%%", width, percent));
	output_char(&out, '\0');
	assert_string_equal(out.data, expected);
}

TEST(halves_round_as_printf_rounds_them)
{
	for (uint64_t part = 0; part <= 20000; part++)
		assert_as_printf(percent_of(part, 20000), 6);
}

TEST(any_share_has_the_same_digits_and_width)
{
	uint64_t seed = 1;

	for (int i = 0; i < 50000; i++) {
		uint64_t whole = random_next(&seed) >> i % 64;

		assert_as_printf(percent_of(random_next(&seed) % (whole | 1), whole), i % 9);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(halves_round_as_printf_rounds_them),
		cmocka_unit_test(any_share_has_the_same_digits_and_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
