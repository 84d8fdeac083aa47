/* stat/compare.h: several commands, run in turn, and how their costs differ from the first's. */
#pragma once

#include "metric/gate.h"
#include "metric/sums.h"
#include "stat/session.h"

/* One thing measured of one command. */
struct command_measure {
	const char *name, *unit, *cgroup;
	double scale;
	bool is_unsupported;
	struct statistic runs; /* in the unit, once scaled; fewer than two if it was not counted */
	double percent_running;

	/* Against the first command. */
	bool is_compared;
	struct difference difference;
	struct judgement judgement; /* GATE_NONE unless a gate names it */
};

struct contender {
	const char *command;
	char **argv;
	struct sums sums;
	struct statistic memory_kb;
	bool has_escaped; /* some of its work was done out of the counters' sight */
	bool is_outlived; /* by a process that it started */
	VEC(struct command_measure) measures; /* wall time, peak memory, then each series */
};

/* --fail-above. */
struct gate {
	double percent;
	bool has_wall_time, has_peak_memory;
	VEC(size_t) events; /* the positions in the list of those that it names */
};

/* A zeroed one is empty. */
struct comparison {
	VEC(struct contender) contenders;
	VEC(struct gate) gates;
	size_t rounds;		 /* that were finished */
	double confidence;	 /* of every interval */
	enum gate_result result; /* of all the gates */
	struct arena arena;
};

/* @text is EVENT=PERCENT, for an event of @list, wall-time or peak-memory. */
MUST_USE struct perch_error *comparison_add_gate(struct comparison *comparison, const char *text,
						 const struct event_list *list);
/*
 * Runs the NULL-ended @commands once each to warm up, then @rounds times. With 0 rounds, it goes
 * on until the gates can tell or their budget is spent. A command that fails ends it.
 */
MUST_USE struct perch_error *comparison_run(struct comparison *comparison, char *const *commands,
					    size_t rounds, struct count_session *session,
					    struct sums_options options);
/* NULL if the gates pass, or there are none; else the reason for their verdict. */
MUST_USE struct perch_error *comparison_check_gates(const struct comparison *comparison);
void comparison_release(struct comparison *comparison);

/* For comparison_run(): sets the measures and the verdict from the runs so far. */
MUST_USE struct perch_error *comparison_conclude(struct comparison *comparison);
