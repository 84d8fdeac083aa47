/* The searches of src/symbol against a look at every item, and its decompression. */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "base/radix_sort.h"
#include "elf/unpack.h"
#include "symbol/jit/history.h"
#include "symbol/live_kallsyms.h"
#include "symbol/table.h"
#include "unit.h"

enum {
	ITEMS = 200,
	SPAN = 2000
};

TEST(ranges_that_hold_an_address_are_all_found)
{
	struct range added[ITEMS];
	struct ranges ranges = {};
	uint64_t seed = 1;

	for (size_t i = 0; i < ITEMS; i++) {
		added[i].start = random_next(&seed) % SPAN;
		added[i].end = added[i].start + random_next(&seed) % (i % 50 ? 20 : 500);
		assert_ok(ranges_add(&ranges, added[i].start, added[i].end, i));
		if (i % 70 == 0) /* as when a list grows */
			ranges_sort(&ranges);
	}
	ranges_sort(&ranges);
	for (uint64_t address = 0; address < SPAN; address++) {
		bool found[ITEMS] = {};

		for (const struct range *range = ranges_find(&ranges, address); range;
		     range = ranges_find_next(&ranges, range, address))
			found[range->item] = true;
		for (size_t i = 0; i < ITEMS; i++)
			assert_int_equal(found[i],
					 added[i].start <= address && address < added[i].end);
	}
	vec_release(&ranges.all);
}

/* Some addresses are in a few of the ranges, and some in hundreds. */
TEST(a_history_gives_the_nearest_ranges_in_order)
{
	struct history history = {};
	uint64_t seed = 3;

	for (size_t count = 1; count <= 1500; count++) {
		uint64_t start = random_next(&seed) % (count % 300 < 100 ? 50 : SPAN);
		uint64_t address = random_next(&seed) % (count % 2 ? 70 : SPAN);
		struct neighbours found, expected = { HISTORY_NONE, HISTORY_NONE };
		size_t point = random_next(&seed) % (count + 1);

		assert_ok(history_add(&history, start, random_next(&seed) % 30));
		for (size_t i = 0; i < count; i++) {
			if (address - history.in_order.items[i].start >=
			    history.in_order.items[i].size)
				continue;
			if (i < point)
				expected.before = i;
			else
				expected.after = MIN(expected.after, i);
		}
		assert_ok(history_find(&history, address, point, &found));
		assert_memory_equal(&found, &expected, sizeof(found));
	}
	history_release(&history);
}

TEST(symbols_in_any_order_are_found_at_their_ends_and_not_beyond)
{
	uint64_t starts[ITEMS], seed = 2;
	struct table table = {};

	for (size_t i = 0; i < ITEMS; i++) {
		starts[i] = random_next(&seed) >> (i % 24) & ~0xffULL;
		assert_ok(vec_push(&table.entries, (struct table_entry){ starts[i], "f", i + 1 }));
	}
	assert_ok(table_finish(&table));
	for (size_t i = 0; i < ITEMS; i++) {
		const struct table_entry *last = table_find(&table, starts[i] + i);

		assert_true(last && last->start == starts[i]);
		assert_ptr_equal(table_find(&table, starts[i]), last);
		assert_null(table_find(&table, starts[i] + i + 1));
	}
	table_release(&table);
}

TEST(the_innermost_symbol_wins_and_a_sizeless_one_ends_at_the_next)
{
	static const struct table_entry entries[] = {
		{ 200, "sizeless", 1000, .is_open_ended = true },
		{ 110, "inner", 10 },
		{ 100, "outer", 50 },
		{ 300, "next", 1 },
	};
	struct table table = {};

	for (size_t i = 0; i < COUNT_OF(entries); i++)
		assert_ok(vec_push(&table.entries, entries[i]));
	assert_ok(table_finish(&table));
	assert_string_equal(table_find(&table, 119)->name, "inner");
	assert_string_equal(table_find(&table, 120)->name, "outer");
	assert_string_equal(table_find(&table, 299)->name, "sizeless");
	assert_null(table_find(&table, 301));
	table_release(&table);
}

static size_t unpacked_size(enum packing packing, const uint8_t *packed, size_t size,
			    uint64_t claimed)
{
	AUTO(bytes_release) struct bytes plain = {};

	assert_ok(unpack(packing, (struct span){ packed, size }, claimed, &plain));
	return plain.size;
}

TEST(a_claimed_size_is_believed_only_if_it_is_true)
{
	static const uint8_t zeros[100000];
	uint8_t packed[2][1000];
	uLongf deflated = sizeof(packed[0]);

	assert_int_equal(compress(packed[0], &deflated, zeros, sizeof(zeros)), Z_OK);
	size_t sizes[] = { deflated,
			   ZSTD_compress(packed[1], sizeof(packed[1]), zeros, sizeof(zeros), 1) };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		enum packing packing = i ? PACKING_ZSTD : PACKING_DEFLATE;
		uint64_t whole = sizeof(zeros);

		assert_int_equal(unpacked_size(packing, packed[i], sizes[i], 0), whole);
		assert_int_equal(unpacked_size(packing, packed[i], sizes[i], whole), whole);
		assert_int_equal(unpacked_size(packing, packed[i], sizes[i], whole - 1), 0);
		assert_int_equal(unpacked_size(packing, packed[i], sizes[i], 1U << 31), 0);
		for (size_t cut = 0; cut < sizes[i]; cut++)
			assert_int_equal(unpacked_size(packing, packed[i], cut, whole), 0);
	}
}

TEST(a_radix_sort_keeps_equal_keys_in_their_order)
{
	static const uint64_t masks[] = { 0, 7, 0x8000000000ff0001, UINT64_MAX };
	uint64_t seed = 1;

	for (size_t count = 0; count < 10000; count = count * 2 + 1)
		for (size_t n = 0; n < COUNT_OF(masks); n++) {
			AUTO(vec_release) VEC(struct range) all = {};
			uint64_t sum = 0;

			for (size_t i = 0; i < count; i++) {
				assert_ok(vec_push(
					&all,
					(struct range){ .start = random_next(&seed) & masks[n],
							.item = i }));
				sum += all.items[i].start * (i + 1);
			}
			assert_ok(vec_radix_sort(&all, start));
			vec_for_each(at, &all) {
				sum -= at->start * (at->item + 1);
				assert_true(at == all.items ||
					    (COMPARE(at[-1].start, at->start)
						     ?: COMPARE(at[-1].item, at->item)) < 0);
			}
			assert_int_equal(sum, 0);
		}
}

/* Returns how many of the addresses, which are around each symbol of @path, have a name. */
static size_t compare_with_whole_kallsyms(const char *path, const char *anchor)
{
	AUTO(kallsyms_release) struct kallsyms whole = {}, part = {};
	AUTO(live_kallsyms_release) struct live_kallsyms *live = NULL;
	const atomic_bool stop = false;
	size_t named = 0;

	assert_ok(kallsyms_read(&whole, path, false, &stop));
	assert_ok(live_kallsyms_open(path, &live));
	assert_ok(live_kallsyms_start(live, anchor, &part));
	assert_int_equal(part.is_hidden, whole.is_hidden);
	/* From the middle, so that lookups come both before and after the file's end is reached. */
	for (size_t i = 0, count = whole.table.entries.count; i < count; i++) {
		const struct table_entry *at = &whole.table.entries.items[(i + count / 2) % count];
		const uint64_t addresses[] = { at->start - 1, at->start, at->start + at->size };

		for (size_t n = 0; n < COUNT_OF(addresses); n++) {
			const struct table_entry *expected = table_find(&whole.table, addresses[n]),
						 *found;

			assert_ok(live_kallsyms_find(live, addresses[n], &found));
			assert_int_equal(!found, !expected);
			if (!found || !expected)
				continue;
			assert_string_equal(found->name, expected->name);
			assert_string_equal(kallsyms_module_of(found),
					    kallsyms_module_of(expected));
			assert_int_equal(found->start, expected->start);
			assert_int_equal(found->size, expected->size);
			named++;
		}
	}
	return named;
}

TEST(kallsyms_read_as_needed_names_what_the_whole_does)
{
	const uint64_t text = 0xffffffff81000000,
		       modules[] = { 0xffffffffc0000000, 0xffff800000000000 };
	FILE *file = tmpfile();
	uint64_t seed = 1, address = text;
	char path[40];

	fprintf(file, "0000000000000000 D per_cpu_start\n0000000000001000 d per_cpu\n");
	fprintf(file, "%" PRIx64 " T _stext\n%" PRIx64 " T _text\n", text, text);
	for (int i = 0; i < SPAN; i++) {
		address += random_next(&seed) % 3 * 16;
		fprintf(file, "%" PRIx64 " %c %s%d\n", address, "tTWdRr"[random_next(&seed) % 6],
			i % 9 ? "name" : "$x", i);
	}
	for (int i = 0; i < ITEMS; i++)
		fprintf(file, "%" PRIx64 " t name%d\t[module%d]\n",
			modules[i % 2] + random_next(&seed) % (1 << 20), i, i % 2);
	fflush(file);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file));
	assert_true(compare_with_whole_kallsyms(path, "_text") > SPAN);
	assert_true(compare_with_whole_kallsyms(path, "absent") > SPAN);
	fclose(file);
}

TEST(the_running_kernel_lists_its_own_symbols_first_and_in_order)
{
	FILE *from = fopen("/proc/kallsyms", "r"), *to = tmpfile();
	char path[40];

	/* A copy, as modules and BPF programs may come and go meanwhile. */
	for (int c; from && (c = getc(from)) != EOF;)
		putc(c, to);
	fflush(to);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(to));
	size_t named = compare_with_whole_kallsyms(path, NULL);

	fclose(to);
	if (from)
		fclose(from);
	if (!named) {
		print_message("kallsyms is hidden from this user\n");
		skip();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_that_hold_an_address_are_all_found),
		cmocka_unit_test(a_history_gives_the_nearest_ranges_in_order),
		cmocka_unit_test(symbols_in_any_order_are_found_at_their_ends_and_not_beyond),
		cmocka_unit_test(the_innermost_symbol_wins_and_a_sizeless_one_ends_at_the_next),
		cmocka_unit_test(a_claimed_size_is_believed_only_if_it_is_true),
		cmocka_unit_test(a_radix_sort_keeps_equal_keys_in_their_order),
		cmocka_unit_test(kallsyms_read_as_needed_names_what_the_whole_does),
		cmocka_unit_test(the_running_kernel_lists_its_own_symbols_first_and_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
