/* doctor/self_test.h: `perch test`: checks that perch and the running kernel agree. */
#pragma once

#include "doctor/findings.h"

struct self_test {
	const char *name, *promise;
	/* Concludes the finding, or gives an error: a failure, or with TRIAL_OBSTACLE a skip. */
	struct perch_error *(*run)(struct findings *findings);
};

/* Ends with a NULL name. */
extern const struct self_test self_tests[];

/* Runs @test, and adds its finding. */
MUST_USE struct perch_error *self_test_run(const struct self_test *test, struct findings *findings);

/* The tests in self_tests[]. Each runs on a thread of its own, which stays on one CPU. */

struct perch_error *check_page_faults(struct findings *findings);
struct perch_error *check_breakpoint(struct findings *findings);
struct perch_error *check_tracepoint(struct findings *findings);
struct perch_error *check_instructions(struct findings *findings);
struct perch_error *check_group_read(struct findings *findings);

struct perch_error *check_inherited_read(struct findings *findings);
struct perch_error *check_sample_round_trip(struct findings *findings);
struct perch_error *check_tracepoint_format(struct findings *findings);

struct perch_error *check_format_parser(struct findings *findings);
struct perch_error *check_event_case(struct findings *findings);
struct perch_error *check_event_lookup(struct findings *findings);
