/* doctor/self_test_counts.c: counters against work of a known size. */
#include <inttypes.h>
#include <stdio.h>

#include "doctor/known_work.h"
#include "doctor/self_test.h"
#include "doctor/trial.h"

enum {
	TIMES = 1000,
	ATTEMPTS = 5, /* the code's own pages fault at first, and the kernel may move one later */
	TURNS = 2000000,
	TOLERANCE_PERCENT = 2, /* real counters also see a little of each interrupt */
};

static struct perch_error *judge(struct findings *findings, uint64_t count, const char *what)
{
	if (count != TIMES)
		return error_new(NULL, "%d %s were counted as %" PRIu64, TIMES, what, count);
	return findings_conclude(findings, FINDING_WORKS, NULL, "exactly %d %s", TIMES, what);
}

/* What each of the first @count events counts while TIMES pages are touched. */
static struct perch_error *count_faults(struct trial *trial, uint64_t *values, size_t count)
{
	for (int attempt = 0; attempt < ATTEMPTS && (!attempt || values[0] > TIMES); attempt++) {
		AUTO(fresh_pages_release) struct fresh_pages pages = {};

		TRY(fresh_pages_map(&pages, TIMES));
		for (size_t i = 0; i < count; i++)
			TRY(trial_read(trial, i, &values[i]));
		TRY(trial_run(trial, work_touch_pages, &pages));
		for (size_t i = 0; i < count; i++) {
			uint64_t before = values[i];

			TRY(trial_read(trial, i, &values[i]));
			values[i] -= before;
		}
	}
	return NULL;
}

struct perch_error *check_page_faults(struct findings *findings)
{
	AUTO(trial_release) struct trial trial = {};
	uint64_t faults = 0;

	TRY(trial_open(&trial, &(struct trial_plan){ .events = "page-faults:u" }));
	TRY(count_faults(&trial, &faults, 1));
	return judge(findings, faults, "page faults");
}

struct perch_error *check_group_read(struct findings *findings)
{
	AUTO(trial_release) struct trial trial = {};
	uint64_t values[3] = {};

	TRY(trial_open(&trial, &(struct trial_plan){
				       .events = "{page-faults,major-faults,minor-faults}:u" }));
	TRY(count_faults(&trial, values, COUNT_OF(values)));
	if (values[0] != TIMES || values[1] || values[2] != TIMES)
		return error_new(NULL,
				 "%d minor faults were read as %" PRIu64 " in all, %" PRIu64
				 " major and %" PRIu64 " minor",
				 TIMES, values[0], values[1], values[2]);
	return findings_conclude(findings, FINDING_WORKS, NULL,
				 "%d faults, 0 major and %d minor, each under its own id", TIMES,
				 TIMES);
}

static struct perch_error *check_repetition(struct findings *findings,
					    const struct trial_plan *plan, void (*work)(void *),
					    struct repetition *repetition, const char *what)
{
	AUTO(trial_release) struct trial trial = {};
	uint64_t count;

	TRY(trial_open(&trial, plan));
	TRY(trial_count(&trial, work, repetition, &count));
	return judge(findings, count, what);
}

struct perch_error *check_breakpoint(struct findings *findings)
{
	struct repetition writes = { .times = TIMES };
	char event[64];

	snprintf(event, sizeof(event), "mem:%#" PRIxPTR "/4:w:u", (uintptr_t)&writes.word);
	return check_repetition(findings, &(struct trial_plan){ .events = event }, work_write_word,
				&writes, "writes");
}

struct perch_error *check_tracepoint(struct findings *findings)
{
	return check_repetition(
		findings,
		&(struct trial_plan){ .events = GETPPID_TRACEPOINT, .needs_tracefs = true },
		work_call_getppid, &(struct repetition){ .times = TIMES }, "system calls");
}

struct perch_error *check_instructions(struct findings *findings)
{
	AUTO(trial_release) struct trial trial = {};
	uint64_t once = 0, twice = 0;

	TRY(trial_open(&trial, &(struct trial_plan){ .events = "instructions:u" }));
	/* Another user of the counters may take them away for a moment. */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		TRY(trial_count(&trial, work_spin, &(struct repetition){ .times = TURNS }, &once));
		TRY(trial_count(&trial, work_spin, &(struct repetition){ .times = 2ULL * TURNS },
				&twice));
		uint64_t error = MAX(twice, 2 * once) - MIN(twice, 2 * once);

		if (once >= TURNS && 100 * error <= TOLERANCE_PERCENT * twice)
			return findings_conclude(findings, FINDING_WORKS, NULL,
						 "%" PRIu64 " for a loop, and %" PRIu64
						 " for twice the turns",
						 once, twice);
	}
	return error_new("see whether another profiler has the counters",
			 "%d turns of a loop took %" PRIu64
			 " instructions, and twice as many %" PRIu64,
			 TURNS, once, twice);
}
