/* Workers make each call once, never share a number, and give the error that one thread would. */
#include "base/pool.h"

#include "unit.h"

enum {
	CALLS = 5000
};

struct tally {
	atomic_int made[CALLS], busy[POOL_MOST_WORKERS];
	size_t fails_from;
	struct ticket turn;
	size_t order[CALLS], turns_taken;
};

static const char *const worker_counts[] = { "1", "2", "7", "64" };

static struct perch_error *count(void *context, size_t i, size_t worker)
{
	struct tally *tally = context;

	if (worker >= pool_worker_count() || tally->busy[worker]++)
		return error_new(NULL, "worker %zu is not its own", worker);
	tally->made[i]++;
	tally->busy[worker]--;
	return i >= tally->fails_from ? error_new(NULL, "%zu", i) : NULL;
}

static struct perch_error *take_turn(void *context, size_t i, size_t worker UNUSED)
{
	struct tally *tally = context;

	ticket_wait_for(&tally->turn, i);
	tally->order[tally->turns_taken++] = i;
	ticket_advance(&tally->turn);
	return NULL;
}

TEST(every_call_is_made_once_and_the_lowest_failure_is_given)
{
	for (size_t k = 0; k < COUNT_OF(worker_counts); k++) {
		AUTO(memory_release) struct tally *tally = calloc(1, sizeof(*tally));

		setenv("PERCH_WORKERS", worker_counts[k], 1);
		tally->fails_from = CALLS / 2;
		AUTO(error_release) struct perch_error *error = pool_for_each(CALLS, count, tally);

		assert_string_equal(error->message, "2500");
		for (size_t i = 0; i < CALLS; i++)
			assert_in_range(tally->made[i], i <= CALLS / 2, 1);
	}
}

TEST(calls_can_take_turns_while_others_are_queued_or_cancelled)
{
	for (size_t k = 0; k < COUNT_OF(worker_counts); k++) {
		AUTO(memory_release) struct tally *turns = calloc(1, sizeof(*turns));
		AUTO(memory_release) struct tally *others = calloc(1, sizeof(*others));
		struct calls in_turn = { .count = 500, .run = take_turn, .context = turns };
		struct calls dropped = { .count = CALLS, .run = count, .context = others };
		AUTO(pool_release) struct pool *pool = NULL;

		setenv("PERCH_WORKERS", worker_counts[k], 1);
		others->fails_from = CALLS;
		assert_ok(pool_new(&pool));
		pool_start(pool, &dropped, false);
		pool_start(pool, &in_turn, true);
		assert_ok(pool_wait(pool, &in_turn));
		pool_cancel(pool, &dropped);
		for (size_t i = 0; i < CALLS; i++) {
			assert_int_equal(turns->order[i], i < 500 ? i : 0);
			assert_int_equal(others->made[i], i < dropped.ended);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_call_is_made_once_and_the_lowest_failure_is_given),
		cmocka_unit_test(calls_can_take_turns_while_others_are_queued_or_cancelled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
