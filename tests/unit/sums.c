/* In every mode, on machines of up to 512 CPUs, the buckets sum to the global count. */
#include "metric/sums.h"

#include "unit.h"

enum {
	EVENTS = 3,
	THREADS = 5,
	INTERVALS = 3,
};

/* CPU numbers are dealt out across the sockets, as they are on real machines. */
struct shape {
	int sockets, dies, clusters, cores, threads; /* each within the one before */
};

static int cpu_count(struct shape shape)
{
	return shape.sockets * shape.dies * shape.clusters * shape.cores * shape.threads;
}

static size_t bucket_count(struct shape shape, enum bucket_scope scope)
{
	const int counts[SCOPE_COUNT] = {
		[SCOPE_GLOBAL] = 1,
		[SCOPE_CPU] = cpu_count(shape),
		[SCOPE_CORE] = cpu_count(shape) / shape.threads,
		[SCOPE_CACHE] = shape.sockets * shape.dies,
		[SCOPE_CLUSTER] = shape.sockets * shape.dies * shape.clusters,
		[SCOPE_DIE] = shape.sockets * shape.dies,
		[SCOPE_SOCKET] = shape.sockets,
		[SCOPE_NODE] = shape.sockets * shape.dies,
		[SCOPE_THREAD] = THREADS,
	};

	return counts[scope];
}

static void make_machine(struct readings *readings, struct shape shape)
{
	int dies = shape.sockets * shape.dies;

	for (int cpu = 0; cpu < cpu_count(shape); cpu++) {
		assert_ok(topology_add(&readings->topology, cpu));
		struct cpu_location *place = &readings->topology.cpus.items[cpu];

		place->socket = cpu % shape.sockets;
		place->die = cpu / shape.sockets % shape.dies;
		place->cluster = cpu / dies % shape.clusters;
		place->core = cpu / dies / shape.clusters % shape.cores;
		place->node = place->caches[3] = cpu % dies;
	}
	for (int i = 0; i < THREADS; i++)
		assert_ok(vec_push(&readings->threads, (struct thread_map_entry){ 100 - i }));
	for (uint32_t event = 0; event < EVENTS; event++) {
		assert_ok(vec_push(&readings->states, EVENT_COUNTING));
		for (int i = 0; i < cpu_count(shape) * THREADS; i++)
			assert_ok(vec_push(&readings->meters,
					   (struct meter){ event, i / THREADS, i % THREADS }));
	}
}

/* Each meter runs for none, a third, a half or all of the interval. */
static void advance(struct readings *readings, uint64_t *seed, double truth[EVENTS])
{
	memset(truth, 0, EVENTS * sizeof(*truth));
	vec_for_each(meter, &readings->meters) {
		uint64_t share = random_next(seed) % 4, value = random_next(seed) % 1000000000;

		if (!share)
			continue;
		meter->total.value += value;
		meter->total.enabled_ns += 6000;
		meter->total.running_ns += 6000 / share;
		truth[meter->event] += (double)(value * share);
	}
}

static void check_mode(struct shape shape, enum bucket_scope scope, uint64_t seed)
{
	struct event events[EVENTS];
	struct event_list list = { .events = { events, EVENTS } };
	AUTO(readings_release) struct readings readings = { &list };
	AUTO(sums_release) struct sums sums = { .options.mode.scope = scope };
	double truth[EVENTS];

	for (size_t i = 0; i < EVENTS; i++)
		events[i] = (struct event){ .name = "event", .leader = i, .first_match = i };
	make_machine(&readings, shape);
	assert_ok(sums_begin(&sums, &readings));
	assert_int_equal(sums.buckets.count, bucket_count(shape, scope));
	for (int interval = 0; interval < INTERVALS; interval++) {
		advance(&readings, &seed, truth);
		sums_interval(&sums, &readings);
		for (size_t event = 0; event < EVENTS; event++) {
			double total = 0;

			vec_for_each(bucket, &sums.buckets) {
				const struct bucket_sum *sum = sums_find(&sums, *bucket, event);

				assert_int_equal(sum->meter_count * sums.buckets.count,
						 cpu_count(shape) * THREADS);
				total += bucket_sum_is_counted(sum) ? sum->value : 0;
			}
			assert_true(total == truth[event]);
		}
	}
}

TEST(buckets_sum_to_the_global_count)
{
	uint64_t seed = 1;

	for (int trial = 0; trial < 20; trial++) {
		struct shape shape = { 4, 2, 4, 8, 2 };

		if (trial)
			shape = (struct shape){ 1 + random_next(&seed) % 3,
						1 + random_next(&seed) % 2,
						1 + random_next(&seed) % 3,
						1 + random_next(&seed) % 4,
						1 + random_next(&seed) % 2 };
		for (enum bucket_scope scope = 0; scope < SCOPE_COUNT; scope++)
			check_mode(shape, scope, random_next(&seed));
	}
}

static struct event two_kinds[] = {
	{ "cycles", "cpu_core/cycles/", .cpus = { (int[]){ 0 }, 1 } },
	{ "cycles", "cpu_atom/cycles/", .cpus = { (int[]){ 1 }, 1 }, .leader = 1 },
};

static struct bucket_sum first_cell(struct sums_options options, struct meter a, struct meter b)
{
	struct event_list list = { .events = { two_kinds, COUNT_OF(two_kinds) } };
	AUTO(readings_release) struct readings readings = { &list };
	AUTO(sums_release) struct sums sums = { options };

	assert_ok(vec_resize(&readings.states, COUNT_OF(two_kinds)));
	assert_ok(vec_push(&readings.meters, a));
	assert_ok(vec_push(&readings.meters, b));
	assert_ok(topology_set_node(&readings.topology, 0, "0-1"));
	assert_ok(sums_begin(&sums, &readings));
	sums_end(&sums, &readings);
	return sums.buckets.items[0]->of_series[0];
}

TEST(a_counter_that_never_got_its_turn_voids_any_bucket_but_the_global_one)
{
	const struct meter ran = { .cpu = 0, .total = { 7, 10, 10 } };
	const struct meter starved = { .cpu = 1, .total = { 0, 10, 0 } };
	struct bucket_sum node = first_cell((struct sums_options){ { SCOPE_NODE } }, ran, starved);
	struct bucket_sum global = first_cell((struct sums_options){}, ran, starved);

	assert_false(bucket_sum_is_counted(&node));
	assert_true(bucket_sum_is_counted(&global) && global.value == 7);
	assert_true(bucket_sum_percent_running(&global) == 50);
}

TEST(a_task_that_moves_between_kinds_of_core_is_not_counted_twice)
{
	struct bucket_sum merged = first_cell((struct sums_options){ .hybrid_merge = true },
					      (struct meter){ 0, -1, .total = { 300, 100, 75 } },
					      (struct meter){ 1, -1, .total = { 50, 100, 25 } });

	assert_true(merged.value == 350 && bucket_sum_percent_running(&merged) == 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buckets_sum_to_the_global_count),
		cmocka_unit_test(
			a_counter_that_never_got_its_turn_voids_any_bucket_but_the_global_one),
		cmocka_unit_test(a_task_that_moves_between_kinds_of_core_is_not_counted_twice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
