/* count/compare.h: several commands, run in turn, and how their costs differ from the first's. */
#pragma once

#include "count/session.h"
#include "metric/sums.h"

/* One thing measured of one command. */
struct measure {
	const char *name, *text, *unit, *cgroup; /* the name as shown, and as given */
	double scale;
	bool is_unsupported;
	struct statistic runs; /* in the unit, once scaled; fewer than two if it was not counted */
	double percent_running;

	/* Against the first command. */
	bool is_compared;
	struct difference difference;
};

struct contender {
	const char *command;
	char **argv;
	struct sums sums;
	struct statistic memory_kb;
	VEC(struct measure) measures; /* wall time, peak memory, then each series */
};

/* --fail-above. */
struct gate {
	const char *event;
	double percent;
};

/* A zeroed one is empty. */
struct comparison {
	VEC(struct contender) contenders;
	VEC(struct gate) gates;
	size_t rounds; /* that were finished */
	struct arena arena;
};

/* @text is EVENT=PERCENT, for an event of @list, wall-time or peak-memory. */
MUST_USE struct perch_error *comparison_add_gate(struct comparison *comparison, const char *text,
						 const struct event_list *list);
/* Runs the NULL-ended @commands once each to warm up, then @rounds times. One that fails ends it.
 */
MUST_USE struct perch_error *comparison_run(struct comparison *comparison, char *const *commands,
					    size_t rounds, struct count_session *session,
					    struct sums_options options);
/* Fails if a gated measure rose significantly and by more than its limit, or is unknown. */
MUST_USE struct perch_error *comparison_check_gates(const struct comparison *comparison);
void comparison_release(struct comparison *comparison);

/* For comparison_run(): fills in the measures. */
MUST_USE struct perch_error *comparison_conclude(struct comparison *comparison);
