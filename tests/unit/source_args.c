/* A command that is written as docs/architecture.md shows reads a recording, and samples live. */
#include "cli/source_args.h"
#include "capture/event_site.h"
#include "unit.h"

#define PLAIN PROJECT_ROOT "/tests/released/0.1.0/plain.data"

struct count_args {
	struct source_args source;
};

#define ARGS struct count_args
static const struct option options[] = {
	{ GROUP(source.input, input_options) },
	{ GROUP(source.record, record_options) },
	{},
};

struct outcome {
	uint64_t samples, with_cpu;
	int status;
};

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	struct outcome *outcome = state;

	outcome->samples += batch->count;
	resolved_for_each(sample, batch)
		outcome->with_cpu += !!(sample->event->attr.sample_type & PERF_SAMPLE_CPU);
	return NULL;
}

static struct perch_error *count(struct invocation *invocation, struct outcome *outcome)
{
	static const struct analysis_type type = { .add = add };
	AUTO(source_args_release) struct count_args args = {};
	AUTO(input_release) struct input input = {};

	TRY(source_args_open(&args.source, &args, invocation, &input));
	return input_analyze(&input, (struct analysis){ .type = &type, .state = outcome });
}

static void drop_note(void *context UNUSED, enum note_level level UNUSED, const char *text UNUSED)
{
}

static struct perch_error *run(char **words, struct outcome *outcome)
{
	static const struct command command = { .name = "count",
						.options = options,
						.runs_operands = true };
	struct invocation invocation = { .command = &command,
					 .argv = words,
					 .out = output_to(STDOUT_FILENO),
					 .notes.show = drop_note };
	struct perch_error *error = count(&invocation, outcome);

	outcome->status = invocation.status;
	return error;
}

TEST(a_recording_gives_the_samples_that_perf_counts)
{
	struct outcome outcome = {};

	assert_ok(run((char *[]){ "-f", "-i", PLAIN, NULL }, &outcome));
	assert_int_equal(outcome.samples, 97);
}

TEST(a_command_gives_samples_with_their_cpu_and_its_status)
{
	struct outcome outcome = {};
	AUTO(error_release)
	struct perch_error *error = run(
		(char *[]){ "-e", "page-faults", "-c", "1", "sh", "-c", "exit 3", NULL }, &outcome);

	if (event_site_call_is_blocked() ||
	    event_site_try_harmless(&(struct event_site){ .cpu = -1, .cgroup = -1 })) {
		print_message("this user may not open events\n");
		error_free(TAKE(error));
		skip();
	}
	assert_ok(TAKE(error));
	assert_true(outcome.samples > 0);
	assert_int_equal(outcome.with_cpu, outcome.samples);
	assert_int_equal(outcome.status, 3);
}

TEST(options_of_the_other_source_are_refused)
{
	char *lines[][6] = { { "-i", PLAIN, "true" }, { "-i", PLAIN, "-F", "99" } };

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		struct outcome outcome = {};
		AUTO(error_release) struct perch_error *error = run(lines[i], &outcome);

		assert_non_null(error);
		assert_int_equal(outcome.status, 129);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recording_gives_the_samples_that_perf_counts),
		cmocka_unit_test(a_command_gives_samples_with_their_cpu_and_its_status),
		cmocka_unit_test(options_of_the_other_source_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
