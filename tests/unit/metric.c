/* The expression language, and the statistics of repeated runs. */
#include <math.h>

#include "base/output.h"
#include "metric/expression.h"
#include "metric/gate.h"
#include "metric/metric.h"
#include "metric/statistic.h"
#include "unit.h"

static const struct attr cycles = { PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES };
static const struct attr faults = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS };
static const struct attr raw = { PERF_TYPE_RAW };
static const struct metric_event events[] = {
	{ "cpu-cycles", &cycles },	{ "faults", &faults }, { "4k.alias", &raw },
	{ "cpu/a,cmask=1/", &raw },	{ "unknown", &raw },   { "duration_time" },
	{ "sched:sched_switch", &raw },
};
static const double totals[] = { 12, 3, 5, 7, NAN, 2e9, 11 };

static double value_of(const char *text)
{
	AUTO(metric_list_release) struct metric_list list = {};
	size_t positions[COUNT_OF(events)];

	assert_ok(metric_list_parse(&list, text));
	const struct metric *last = &list.metrics.items[list.metrics.count - 1];

	assert_ok(metric_bind(last, events, COUNT_OF(events), positions));
	return metric_value(last, positions, totals);
}

TEST(expressions_have_their_known_values)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "x=1 + 2 * 3", 7 },
		{ "x=(1 + 2) * 3", 9 },
		{ "x=cycles - faults - 1", 8 },
		{ "x=cycles-faults", 9 },
		{ "x=cycles/page-faults/2", 2 },
		{ "x=page\\-faults - -cycles", 15 },
		{ "x=cycles % 5.9", 2 },
		{ "x=1.5e2 + .5 + 25e-1", 153 },
		{ "x=4K.ALIAS * 2", 10 },
		{ "x=cpu@a\\,cmask\\=1@ + sched:sched_switch", 18 },
		{ "x=cycles / duration_time", 6 },
		{ "x=min(cycles, faults) + max(cycles, faults)", 15 },
		{ "Max=2,x=MAX (max, 1) IF cycles ELSE 0", 2 },
		{ "x=d_ratio(cycles, 0) + d_ratio(cycles, faults)", 4 },
		{ "x=faults < cycles & cycles > 20 | 0", 0 },
		{ "x=1 | 1 & 0", 1 },
		{ "x=cycles ^ faults", 0 },
		{ "x=1 if faults > 5 else 2 if faults > 2 else 3", 2 },
		{ "x=cycles if faults else unknown", 12 },
		{ "x=not_measured if #target_cpu else cycles", 12 },
		{ "cycles=cycles + 1,x=cycles * cycles", 169 },
		{ "x=cycles / (faults - 3)", NAN },
		{ "x=cycles % 0", NAN },
		{ "x=max(unknown, 1)", NAN },
		{ "x=1 if unknown else 1", NAN },
		{ "x=1e308 * cycles", NAN },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		double value = value_of(cases[i].text);

		if (isnan(cases[i].value) ? !isnan(value) : value != cases[i].value)
			fail_msg("%s gave %g", cases[i].text, value);
	}
}

static bool compiles(const char *opening, const char *closing, int count)
{
	AUTO(metric_list_release) struct metric_list list = {};
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	output_text(&text, "x=");
	for (int i = 0; i < 2 * count + 1; i++)
		output_text(&text, i < count ? opening : i == count ? "cycles" : closing);
	output_char(&text, '\0');
	AUTO(error_release) struct perch_error *error = metric_list_parse(&list, text.data);

	assert_true(!error || strstr(error->message, "limit"));
	return !error;
}

TEST(the_limits_are_where_they_are_said_to_be)
{
	assert_true(compiles("(", ")", EXPRESSION_MAX_DEPTH));
	assert_false(compiles("(", ")", EXPRESSION_MAX_DEPTH + 1));
	assert_false(compiles("1 if cycles else ", "", 100000));
	assert_true(compiles("-", "", 100000));
	assert_true(compiles("", "+1", EXPRESSION_MAX_STEPS / 2 - 1));
	assert_false(compiles("", "+1", EXPRESSION_MAX_STEPS / 2));
}

/* Whether @first, then @item written out for each number below @count, are within the limits. */
PRINTF(2, 0) static bool list_compiles(const char *first, const char *item, int count)
{
	AUTO(metric_list_release) struct metric_list list = {};
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	output_text(&text, first);
	for (int i = 0; i < count; i++)
		output_printf(&text, item, i, i - 1, i - 1);
	output_char(&text, '\0');
	AUTO(error_release) struct perch_error *error = metric_list_parse(&list, text.data);

	assert_true(!error || strstr(error->message, "limit"));
	return !error;
}

TEST(lists_of_metrics_have_limits)
{
	assert_true(list_compiles("x=1", ",m%d=1", 2047));
	assert_false(list_compiles("x=1", ",m%d=1", 2048));
	assert_true(list_compiles("x=1", "+e%d", 1024));
	assert_false(list_compiles("x=1", "+e%d", 1025));
	assert_true(list_compiles("x=1", "+has_event(r%d)", 1024));
	assert_false(list_compiles("x=1", "+has_event(r%d)", 1025));
	assert_true(list_compiles("", "x%0510d=1", 1));
	assert_false(list_compiles("", "x%0511d=1", 1));
	assert_false(list_compiles("x=", "x%0511d", 1));
	assert_false(list_compiles("x=1", ",m%d=m%d * m%d", EXPRESSION_MAX_DEPTH + 2));
}

TEST(a_large_metric_cannot_be_written_out_without_end)
{
	AUTO(output_release) struct output large = output_to(OUTPUT_TO_MEMORY);

	output_text(&large, "large=cs");
	for (int i = 1; i < EXPRESSION_MAX_STEPS / 2; i++)
		output_text(&large, "+1");
	output_char(&large, '\0');
	assert_true(list_compiles(large.data, ",m%d=large", 99));
	assert_false(list_compiles(large.data, ",m%d=large", 100));
}

TEST(a_metric_that_is_named_twice_is_written_out_once)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	output_text(&text, "m0=faults");
	for (int i = 0; i < 50; i++)
		output_printf(&text, ",m%d=m%d + m%d", i + 1, i, i);
	output_char(&text, '\0');
	assert_true(value_of(text.data) == ldexp(3, 50));
}

TEST(students_t_matches_the_printed_tables)
{
	static const double table[][2] = { { 1, 12.706 }, { 2, 4.303 },	 { 5, 2.571 },
					   { 10, 2.228 }, { 30, 2.042 }, { 1e6, 1.960 } };

	for (size_t i = 0; i < COUNT_OF(table); i++)
		assert_true(fabs(student_t(table[i][0], 0.95) - table[i][1]) < 0.0006);
	assert_true(fabs(student_t(9, 0.99) - 3.250) < 0.0006);
	assert_true(fabs(student_t(2, 0.99) - 9.925) < 0.0006);
}

static double random_normal(uint64_t *seed)
{
	double sum = -6;

	for (int i = 0; i < 12; i++)
		sum += ldexp(random_next(seed), -64);
	return sum;
}

TEST(the_interval_covers_the_true_change_19_times_in_20)
{
	uint64_t seed = 1;
	int covered = 0;

	for (int trial = 0; trial < 2000; trial++) {
		struct statistic before = {}, after = {};

		for (int run = 0; run < 5; run++) {
			statistic_add(&before, 1e9 + random_normal(&seed));
			statistic_add(&after, 1e9 + 3 + 8 * random_normal(&seed));
		}
		struct difference found = statistic_compare(&before, &after, USUAL_CONFIDENCE);

		covered += fabs(found.change - 3) <= found.margin;
	}
	assert_in_range(covered, 1870, 1930);
}

/* Runs of 100 and of 100 + @change, with a deviation of 10, until a gate at 5% can tell. */
static enum gate_result gate_with_every_look(uint64_t *seed, double change)
{
	struct statistic before = {}, after = {};
	struct judgement found = { GATE_INCONCLUSIVE };

	for (size_t runs = GATE_FIRST_RUNS;
	     found.result == GATE_INCONCLUSIVE && runs <= GATE_MOST_RUNS; runs *= 2) {
		while (before.count < runs) {
			statistic_add(&before, 100 + 10 * random_normal(seed));
			statistic_add(&after, 100 + change + 10 * random_normal(seed));
		}
		found = gate_judge(&before, &after, 5, GATE_CONFIDENCE_OF_LOOK);
		assert_int_equal(found.result == GATE_PASS, found.high_percent <= 5);
		assert_int_equal(found.result == GATE_FAIL, found.low_percent > 5);
	}
	return found.result;
}

TEST(a_gate_errs_at_most_one_time_in_forty_each_way_however_often_it_looks)
{
	int at_limit[GATE_FAIL + 1] = {}, unchanged[GATE_FAIL + 1] = {};
	uint64_t seed = 1;

	for (int trial = 0; trial < 4000; trial++)
		at_limit[gate_with_every_look(&seed, 5)]++;
	/* The seed is fixed, so the counts are too. */
	assert_in_range(at_limit[GATE_PASS], 50, 100);
	assert_in_range(at_limit[GATE_FAIL], 50, 100);
	for (int trial = 0; trial < 200; trial++)
		unchanged[gate_with_every_look(&seed, 0)]++;
	assert_true(unchanged[GATE_PASS] > 180 && !unchanged[GATE_FAIL]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expressions_have_their_known_values),
		cmocka_unit_test(the_limits_are_where_they_are_said_to_be),
		cmocka_unit_test(lists_of_metrics_have_limits),
		cmocka_unit_test(a_large_metric_cannot_be_written_out_without_end),
		cmocka_unit_test(a_metric_that_is_named_twice_is_written_out_once),
		cmocka_unit_test(students_t_matches_the_printed_tables),
		cmocka_unit_test(the_interval_covers_the_true_change_19_times_in_20),
		cmocka_unit_test(
			a_gate_errs_at_most_one_time_in_forty_each_way_however_often_it_looks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
