/* An address space and a hash map, each against a plain array. */
#include "machine/maps.h"
#include "base/hash.h"
#include "unit.h"

enum {
	ADDRESSES = 200,
	SPACES = 4
};

struct model {
	struct maps *maps;
	uint64_t bias[ADDRESSES]; /* 0 where nothing is mapped */
};

static void assert_agrees(const struct model *model)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct mapping *found = maps_find(model->maps, address);

		assert_int_equal(found ? found->bias : 0, model->bias[address]);
	}
}

TEST(later_mappings_replace_earlier_ones_and_leave_forks_alone)
{
	struct model spaces[SPACES] = {};
	struct dso dso = {};
	uint64_t seed = 1;

	for (uint64_t step = 1; step < 3000; step++) {
		struct model *space = &spaces[random_next(&seed) % SPACES];
		const struct model *parent = &spaces[random_next(&seed) % SPACES];
		uint64_t start = random_next(&seed) % ADDRESSES, size = random_next(&seed) % 30;
		uint64_t action = random_next(&seed) % 8;
		struct mapping mapping = { start, MIN(start + size, ADDRESSES - 1), step,
					   action == 1 ? NULL : &dso };

		if (action == 0 && parent != space) {
			maps_release(&space->maps);
			*space = *parent;
			maps_share(space->maps);
			continue;
		}
		assert_ok(maps_insert(&space->maps, &mapping));
		for (uint64_t address = start; address <= mapping.last; address++)
			space->bias[address] = mapping.dso ? step : 0;
		for (size_t i = 0; i < SPACES; i++)
			assert_agrees(&spaces[i]);
	}
	for (size_t i = 0; i < SPACES; i++)
		maps_release(&spaces[i].maps);
}

TEST(a_mapping_may_reach_the_last_address)
{
	AUTO(maps_release) struct maps *maps = NULL;
	struct dso outer = {}, inner = {};

	assert_ok(maps_insert(&maps, &(struct mapping){ 0, UINT64_MAX, 0, &outer }));
	assert_ok(maps_insert(&maps, &(struct mapping){ 100, UINT64_MAX, 0, &inner }));
	assert_ptr_equal(maps_find(maps, 99)->dso, &outer);
	assert_ptr_equal(maps_find(maps, UINT64_MAX)->dso, &inner);
}

TEST(a_map_agrees_with_an_array_as_keys_come_and_go)
{
	AUTO(map_release) struct map map = {};
	uint64_t values[ADDRESSES] = {}, seed = 2;

	for (uint64_t step = 1; step < 5000; step++) {
		uint64_t key = random_next(&seed) % ADDRESSES;
		struct map_entry *entry = map_entry(&map, key);

		entry->number = values[key] = random_next(&seed) % 3 ? step : 0;
		if (!values[key])
			map_remove(&map, entry);
		for (key = 0; key < ADDRESSES; key++) {
			entry = map_find(&map, key);
			assert_int_equal(entry ? entry->number : -1ULL, values[key] ?: -1ULL);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_mappings_replace_earlier_ones_and_leave_forks_alone),
		cmocka_unit_test(a_mapping_may_reach_the_last_address),
		cmocka_unit_test(a_map_agrees_with_an_array_as_keys_come_and_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
