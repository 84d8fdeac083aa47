/* doctor/self_test.c: the list of self-checks, and how one is run. */
#include "doctor/self_test.h"

#include <errno.h>
#include <sched.h>

#include "base/pool.h"
#include "doctor/trial.h"

const struct self_test self_tests[] = {
	{ "count-page-faults", "touching fresh pages counts one fault each", check_page_faults },
	{ "count-breakpoint", "a breakpoint counts each write", check_breakpoint },
	{ "count-tracepoint", "a tracepoint counts each system call", check_tracepoint },
	{ "count-instructions", "twice the work takes twice the instructions", check_instructions },
	{ "group-read", "one read gives each member of a group its own count", check_group_read },
	{ "inherited-read", "each new thread's samples carry its own count", check_inherited_read },
	{ "sample-round-trip", "samples parse to the truth, and are written back unchanged",
	  check_sample_round_trip },
	{ "tracepoint-format", "a payload is read by its format", check_tracepoint_format },
	{ "format-parser", "a term's value lands in the bits that its format names",
	  check_format_parser },
	{ "event-case", "each event's name in sysfs is in one case", check_event_case },
	{ "event-lookup", "each resolves alike when asked for by name and when all are listed",
	  check_event_lookup },
	{}
};

struct test_run {
	const struct self_test *test;
	struct findings *findings;
};

/* Each CPU has a ring and counts of its own, so staying on one keeps what is expected simple. */
static struct perch_error *run_on_one_cpu(void *context)
{
	const struct test_run *run = context;
	int cpu = MAX(sched_getcpu(), 0);
	AUTO(memory_release) cpu_set_t *only = NEED(calloc(1, CPU_ALLOC_SIZE(cpu + 1)));

	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), only);
	if (sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), only) < 0)
		return error_os(errno, NULL, "cannot stay on CPU %d", cpu);
	return run->test->run(run->findings);
}

struct perch_error *self_test_run(const struct self_test *test, struct findings *findings)
{
	struct test_run run = { test, findings };
	struct job job = {};

	TRY(findings_begin(findings, test->name));
	TRY(job_start(&job, run_on_one_cpu, &run));
	struct perch_error *error = job_wait(&job);
	bool is_skipped = error && error->os_code == TRIAL_OBSTACLE;

	return findings_blame(findings, is_skipped ? FINDING_SKIPPED : FINDING_FAILS, error);
}
