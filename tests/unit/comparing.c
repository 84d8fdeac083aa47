/* The rules that compare two recordings: which names match, and which changes are noise. */
#include <math.h>
#include <string.h>

#include "metric/noise.h"
#include "symbol/stem.h"
#include "unit.h"

static void assert_stem(const char *name, const char *stem)
{
	assert_int_equal(symbol_stem_length(name), strlen(stem));
}

TEST(what_compilers_add_is_no_part_of_the_stem)
{
	assert_stem("parse.isra.0", "parse");
	assert_stem("parse.part.12.constprop.3", "parse");
	assert_stem("parse.cold", "parse");
	assert_stem("parse.llvm.1234ABCD", "parse");
	assert_stem("parse.__uniq.99.llvm.7", "parse");
	assert_stem("ns::parse(int) const [clone .isra.0] [clone .cold]", "ns::parse(int) const");
	assert_stem("core::fmt::write::h0123456789abcdef", "core::fmt::write");
}

TEST(a_name_that_only_looks_so_is_kept_whole)
{
	static const char *const names[] = { "",
					     ".cold",
					     "main.main",
					     "main.part",
					     "main.coldStart",
					     "pkg.part.Add",
					     "main.func1.2",
					     "ns::hash",
					     "a::h0123456789abcdefg" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_stem(names[i], names[i]);
}

static struct sampled_count taken(double samples, double all, double period)
{
	return (struct sampled_count){ samples * period, all * period, period - 1 };
}

static double poisson(double mean, int count)
{
	return exp(count * log(mean) - mean - lgamma(count + 1));
}

/* The exact chance that two runs, with the second @growth times the work, are called different. */
static double chance_of_alarm(double mean, double growth, double period_ratio)
{
	double chance = 0, other_mean = mean * growth / period_ratio;

	for (int a = 0; a < 3 * mean + 20; a++)
		for (int b = 0; b < 3 * other_mean + 20; b++)
			if (!noise_explains_count(taken(a, 1e6, 1e5),
						  taken(b, 1e6, 1e5 * period_ratio)))
				chance += poisson(mean, a) * poisson(other_mean, b);
	return chance;
}

TEST(equal_work_is_called_different_at_most_one_time_in_twenty)
{
	for (int mean = 1; mean < 300; mean *= 2) {
		assert_true(chance_of_alarm(mean, 1, 1) < 0.05);
		assert_true(chance_of_alarm(mean, 1, 4) < 0.05);
	}
	assert_true(chance_of_alarm(200, 1, 1) > 0.04);
}

TEST(half_as_much_again_shows_in_a_hundred_samples)
{
	assert_true(chance_of_alarm(100, 1.5, 1) > 0.85);
}

TEST(a_longer_run_changes_counts_but_not_shares)
{
	assert_false(noise_explains_count(taken(500, 1000, 1e5), taken(1010, 2000, 1e5)));
	assert_true(noise_explains_share(taken(500, 1000, 1e5), taken(1010, 2000, 1e5)));
	assert_false(noise_explains_share(taken(500, 1000, 1e5), taken(1100, 2000, 1e5)));
}

TEST(counts_of_every_event_have_no_noise)
{
	assert_false(noise_explains_count(taken(1000, 2000, 1), taken(1001, 2000, 1)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_compilers_add_is_no_part_of_the_stem),
		cmocka_unit_test(a_name_that_only_looks_so_is_kept_whole),
		cmocka_unit_test(equal_work_is_called_different_at_most_one_time_in_twenty),
		cmocka_unit_test(half_as_much_again_shows_in_a_hundred_samples),
		cmocka_unit_test(a_longer_run_changes_counts_but_not_shares),
		cmocka_unit_test(counts_of_every_event_have_no_noise),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
