/* The JSON writer and the table printer. */
#include <math.h>

#include "output/json.h"
#include "output/table.h"
#include "unit.h"

static void assert_text(struct output *out, const char *expected)
{
	output_char(out, '\0');
	assert_null(output_flush(out));
	assert_string_equal(out->data, expected);
	out->size = 0;
}

static void put_nested(struct json *json)
{
	json_begin_object(json, NULL);
	json_begin_array(json, "a");
	json_end_array(json);
	json_begin_array(json, "b");
	json_put_unsigned(json, NULL, UINT64_MAX);
	json_put_signed(json, NULL, -1);
	json_break_line(json, "  ");
	json_put_string(json, NULL, NULL);
	json_end_array(json);
	json_break_line(json, "");
	json_end_object(json);
}

TEST(commas_go_between_values_in_each_spacing)
{
	AUTO(output_release) struct output out = output_to(OUTPUT_TO_MEMORY);

	put_nested(&(struct json){ .out = &out });
	assert_text(&out, "{\"a\": [], \"b\": [18446744073709551615, -1,\n  null]\n}");
	put_nested(&(struct json){ .out = &out, .spacing = JSON_COMPACT });
	assert_text(&out, "{\"a\":[],\"b\":[18446744073709551615,-1,\n  null]\n}");
}

TEST(numbers_in_bulk_are_as_printf_has_them)
{
	AUTO(output_release) struct output out = output_to(OUTPUT_TO_MEMORY), expected = out;
	struct json json = json_items_from(&out, 0);
	uint32_t pairs[1000][2];
	uint64_t seed = 1;

	for (uint32_t round = 0; round < 300; round++) {
		for (uint32_t i = 0, power = 1; i < COUNT_OF(pairs); i++) {
			uint32_t value = random_next(&seed) >> (32 + random_next(&seed) % 32);

			if (i < 20) /* 0, 1, 9, 10, 99, 100... */
				value = i % 2 ? power : (power *= i ? 10 : 1) - 1;
			pairs[i][0] = i % 97 == 96 ? UINT32_MAX : value;
			output_printf(&expected, pairs[i][0] == UINT32_MAX ? ",null" : ",%u",
				      value);
		}
		json_put_numbers(&json, pairs[0], sizeof(*pairs), COUNT_OF(pairs), "null");
	}
	output_char(&expected, '\0');
	assert_text(&out, expected.data + 1);
}

TEST(no_name_or_number_makes_invalid_json)
{
	AUTO(output_release) struct output out = output_to(OUTPUT_TO_MEMORY);
	struct json json = { .out = &out };

	json_begin_object(&json, NULL);
	json_put_string(&json, "k\"", "a\\\n\x7f\xc2\x9b\xc3\xa9\xffz");
	json_put_fixed(&json, "nan", NAN, 2);
	json_put_double(&json, "inf", INFINITY, 6);
	json_end_object(&json);
	assert_text(&out, "{\"k\\\"\": \"a\\\\\\u000a\\u007f\\u009b\xc3\xa9\\ufffdz\", "
			  "\"nan\": null, \"inf\": null}");
}

static void fill(struct output_table *table)
{
	static const struct table_column columns[] = {
		{ .heading = "N", .key = "n", .least_width = 3 },
		{ .heading = "Name", .key = "name", .aligns_left = true, .most_width = 5 },
		{ .heading = "Share", .key = "share" },
	};

	output_table_add_columns(table, columns, COUNT_OF(columns));
	output_table_figure(table, "%d", -7);
	output_table_name(table, "a,b\033cde");
	output_table_figure(table, "%.3f", 10.5);
	output_table_figure(table, "%02d", 1);
	output_table_name(table, NULL);
	output_table_figure(table, "%f", NAN);
}

TEST(columns_fit_their_cells_within_their_limits)
{
	AUTO(output_release) struct output out = output_to(OUTPUT_TO_MEMORY);
	AUTO(output_table_release) struct output_table table = { .has_rule = true };

	fill(&table);
	output_table_print(&out, &table);
	assert_text(&out, "#   N  Name    Share\n"
			  "# ...  .....  ......\n"
			  "#\n"
			  "   -7  a,b?cde  10.500\n"
			  "   01            nan\n");
}

TEST(a_name_cannot_add_a_separator)
{
	AUTO(output_release) struct output out = output_to(OUTPUT_TO_MEMORY);
	AUTO(output_table_release) struct output_table table = { .separator = "," };

	fill(&table);
	output_table_print(&out, &table);
	assert_text(&out, "#   N,Name , Share\n"
			  "-7 ,a.b?cde,10.500\n"
			  "01 ,     ,nan\n");
}

TEST(only_plain_decimals_are_numbers_in_json)
{
	AUTO(output_release) struct output out = output_to(OUTPUT_TO_MEMORY);
	AUTO(output_table_release) struct output_table table = {};

	fill(&table);
	output_table_print_json(&out, &table);
	assert_text(&out, "[\n"
			  "  {\"n\": -7, \"name\": \"a,b\\u001bcde\", \"share\": 10.500},\n"
			  "  {\"n\": \"01\", \"name\": null, \"share\": \"nan\"}\n"
			  "]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commas_go_between_values_in_each_spacing),
		cmocka_unit_test(numbers_in_bulk_are_as_printf_has_them),
		cmocka_unit_test(no_name_or_number_makes_invalid_json),
		cmocka_unit_test(columns_fit_their_cells_within_their_limits),
		cmocka_unit_test(a_name_cannot_add_a_separator),
		cmocka_unit_test(only_plain_decimals_are_numbers_in_json),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
