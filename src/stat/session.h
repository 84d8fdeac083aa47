/*
 * stat/session.h: a counting session: opens counters on a target and runs the command, as often as
 * it is asked to.
 */
#pragma once

#include "base/loop.h"
#include "capture/control.h"
#include "stat/exec_witness.h"
#include "stat/meters.h"
#include "stat/offspring.h"

struct count_options {
	struct target_options target;
	bool each_thread;      /* --per-thread; with all_cpus, every thread on the machine */
	char *const *command;  /* or NULL */
	bool output_to_stderr; /* redirects the command's stdout */
	int (*exec)(const char *program, char *const *argv); /* see struct workload */
	/* Shell commands, run around each run. */
	const char *pre, *post;
	size_t command_count; /* in a comparison, how many commands take turns */
	/*
	 * See stat/offspring.h. Escapes are looked for only in each command's first run, as that
	 * slows it a little.
	 */
	bool checks_offspring;
	bool sync;
	int64_t delay_ms; /* -D; negative waits for 'enable' from --control */
	uint64_t timeout_ms, interval_ms, interval_count;
	struct control *control;
	const struct notes *notes;
};

/* begin may be NULL, and so may interval unless interval_ms is set. */
struct count_callbacks {
	void *context;
	/* The counters are open, and nothing has started. */
	struct perch_error *(*begin)(void *context, struct readings *readings);
	struct perch_error *(*interval)(void *context, const struct readings *readings);
};

/* Initialize .options and .list; the rest starts zeroed. */
struct count_session {
	struct count_options options;
	struct event_list *list;

	/* These describe the last run. */
	struct readings readings;
	struct target target;
	struct workload workload;
	int status;	  /* as a shell would give it */
	bool has_escaped; /* the kernel detached the counters from some or all of the command */
	bool is_let_go;	  /* it did so at the command's own exec */
	struct offspring offspring;
	bool has_timed_out;
	bool is_finished; /* a signal or --control asked for no more runs */

	size_t run_count;
	struct counters counters;
	struct meters meters;
	struct exec_witness exec_witness;
	/* Descriptors that keep each tracepoint open between runs, as its last close is slow. */
	VEC(int) tracepoints;
	struct loop loop;
};

/* Does one run. Leaves the counters open, as closing them is slow: print first. */
MUST_USE struct perch_error *count_session_run(struct count_session *session,
					       const struct count_callbacks *callbacks);
/* Runs the --post command. The results of the run hold even if that fails. */
MUST_USE struct perch_error *count_session_clean_up(struct count_session *session);
void count_session_release(struct count_session *session);

/* Whether only the command and its children are counted. */
bool count_session_follows_command(const struct count_options *options);
/* For count_session_run(): starts the counters and the command, and waits for the end. */
MUST_USE struct perch_error *count_session_measure(struct count_session *session,
						   const struct count_callbacks *callbacks);
