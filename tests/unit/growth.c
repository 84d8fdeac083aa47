/* What `record` and `top` keep of threads does not follow the number of forks and renames. */
#include <stdio.h>

#include "machine/threads.h"
#include "stream/live/map_gaps.h"
#include "unit.h"

enum {
	PID = 100,
	UNUSED_PID = 1 << 22, /* the kernel's limit, so no process has it or any above */
	ROUNDS = 50000
};

static void rename_to(struct threads *threads, int32_t pid, const char *prefix, int number)
{
	char name[32];

	snprintf(name, sizeof(name), "%s%d", prefix, number);
	assert_ok(threads_rename(
		threads, &(struct record){ .comm = { .pid = pid, .tid = pid, .name = name } }));
}

static struct record task_record(uint32_t type, int32_t pid, int32_t parent)
{
	return (struct record){
		.type = type,
		.task = { .pid = pid, .tid = pid, .parent_pid = parent, .parent_tid = parent }
	};
}

static void start_process(struct threads *threads, int32_t pid)
{
	struct record fork = task_record(PERF_RECORD_FORK, pid, PID);

	assert_ok(threads_fork(threads, &fork));
}

static void end_process(struct threads *threads, int32_t pid)
{
	struct record exit = task_record(PERF_RECORD_EXIT, pid, PID);

	assert_ok(threads_exit(threads, &exit));
}

static void churn(struct threads *threads)
{
	for (int i = 0; i < ROUNDS; i++) {
		rename_to(threads, PID, "parent ", i);
		start_process(threads, UNUSED_PID + i);
		rename_to(threads, UNUSED_PID + i, "child ", i);
		end_process(threads, UNUSED_PID + i);
	}
}

static const struct task *task_of(struct threads *threads, int32_t pid)
{
	const struct task *task = NULL;

	assert_ok(threads_get_task(threads, pid, pid, &task));
	return task;
}

TEST(names_and_threads_that_no_task_has_are_not_kept)
{
	AUTO(threads_release) struct threads threads = {};

	churn(&threads);
	assert_int_equal(threads.names.strings.count, 0);
	assert_in_range(threads.by_tid.entries.count, 1, RECENT_EXITS + 1);
	assert_in_range(threads.processes.entries.count, 1, RECENT_EXITS + 1);
	assert_string_equal(threads_last_name(&threads, PID), "parent 49999");
}

TEST(a_task_keeps_its_name_and_its_thread_the_last_one)
{
	AUTO(threads_release) struct threads threads = {};

	rename_to(&threads, PID, "first ", 1);
	start_process(&threads, PID + 1);
	const struct task *parent = task_of(&threads, PID);

	rename_to(&threads, PID, "first ", 1);
	assert_ptr_equal(task_of(&threads, PID), parent);
	start_process(&threads, PID + 2);
	rename_to(&threads, PID, "longer than the kernel's ", 2);
	assert_string_equal(task_of(&threads, PID)->comm, "longer than the kernel's 2");
	assert_ptr_equal(task_of(&threads, PID + 1)->comm, parent->comm);
	assert_ptr_equal(task_of(&threads, PID + 2)->comm, parent->comm);
	rename_to(&threads, PID + 1, "last ", 3);
	end_process(&threads, PID + 1);
	churn(&threads);
	assert_string_equal(parent->comm, "first 1");
	assert_ptr_equal(parent->process, parent->comm);
	assert_string_equal(threads_last_name(&threads, PID + 1), "last 3");
	assert_int_equal(threads.names.strings.count, 3);
}

static struct perch_error *drain_nothing(UNUSED void *context)
{
	return NULL;
}

TEST(after_a_gap_only_processes_that_live_are_remembered)
{
	struct recorded_event event = { .attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
						  .sample_id_all = true } },
			      *events[] = { &event };
	struct recording recording = { .events = { .items = events, .count = 1 } };
	struct locator locator = {};
	AUTO(map_gaps_release) struct map_gaps gaps = { .locator = &locator, .newest = 1 };
	AUTO(bytes_release) struct bytes ring = {}, recovered = {};

	assert_ok(locator_update(&locator, &recording));
	for (int i = 0; i < ROUNDS; i++) {
		struct record fork = task_record(PERF_RECORD_FORK, UNUSED_PID + i, getpid());

		fork.sample.time = 2 + i;
		ring.size = 0;
		record_emit(&ring, &event.attr, &fork);
		struct span records = bytes_span(&ring);

		assert_ok(map_gaps_take(&gaps, RING_TRACKING, &records));
		assert_ok(map_gaps_recover(&gaps, &(struct gap_drainer){ .drain = drain_nothing },
					   &recovered));
		assert_non_null(map_find(&gaps.changed, getpid()));
	}
	assert_in_range(gaps.changed.entries.count, 2, ROUNDS / 20);
	vec_release(&locator.times);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_and_threads_that_no_task_has_are_not_kept),
		cmocka_unit_test(a_task_keeps_its_name_and_its_thread_the_last_one),
		cmocka_unit_test(after_a_gap_only_processes_that_live_are_remembered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
