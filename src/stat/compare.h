/*
 * stat/compare.h: runs several commands in turn, and compares the costs of each with the first's.
 */
#pragma once

#include "metric/gate.h"
#include "metric/sums.h"
#include "stat/session.h"

/* One thing measured of one command: its wall time, its peak memory or an event. */
struct command_measure {
	const char *name, *unit, *cgroup;
	double scale;
	bool is_unsupported;
	/*
	 * A value for each run, in the unit once multiplied by scale; fewer than two if it was not
	 * counted.
	 */
	struct statistic runs;
	double percent_running;

	/* Against the first command. */
	bool is_compared;
	struct difference difference;
	struct judgement judgement; /* its result is GATE_NONE unless a gate names it */
};

/* One of the commands, with its results so far. */
struct contender {
	const char *command;
	char **argv;
	struct sums sums;
	struct statistic memory_kb;
	bool has_escaped; /* the kernel detached the counters from some of its work */
	bool is_outlived; /* a process that it started was still running at its end */
	VEC(struct command_measure) measures; /* wall time, peak memory, then each series */
};

/* One --fail-above: a limit on how much some measures may grow. */
struct gate {
	double percent;
	bool has_wall_time, has_peak_memory;
	VEC(size_t) events; /* the positions in the list of those that it names */
};

/* A zeroed one is empty. */
struct comparison {
	VEC(struct contender) contenders;
	VEC(struct gate) gates;
	size_t rounds;		 /* finished so far; a round runs each command once */
	double confidence;	 /* the level of every confidence interval, such as 0.95 */
	enum gate_result result; /* the worst of all the gates */
	struct arena arena;
};

/* @text is EVENT=PERCENT, for an event of @list, wall-time or peak-memory. */
MUST_USE struct perch_error *comparison_add_gate(struct comparison *comparison, const char *text,
						 const struct event_list *list);
/*
 * Runs the NULL-terminated @commands once each to warm up, then @rounds times. With 0 rounds, it
 * goes on until the gates are conclusive, or the limit on runs or time is reached. A command that
 * fails ends it.
 */
MUST_USE struct perch_error *comparison_run(struct comparison *comparison, char *const *commands,
					    size_t rounds, struct count_session *session,
					    struct sums_options options);
/* NULL if the gates pass or there are none; otherwise why they fail or are inconclusive. */
MUST_USE struct perch_error *comparison_check_gates(const struct comparison *comparison);
void comparison_release(struct comparison *comparison);

/* For comparison_run(): sets the measures and the result from the runs so far. */
MUST_USE struct perch_error *comparison_conclude(struct comparison *comparison);
