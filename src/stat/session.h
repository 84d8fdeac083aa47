/* stat/session.h: counting a target, one run after another. */
#pragma once

#include "base/loop.h"
#include "capture/control.h"
#include "stat/exec_witness.h"
#include "stat/meters.h"
#include "stat/offspring.h"

struct count_options {
	struct target_options target;
	bool each_thread;     /* readings are wanted for each thread; with all_cpus, of every one */
	char *const *command; /* or NULL */
	bool output_to_stderr;				     /* the command's */
	int (*exec)(const char *program, char *const *argv); /* as struct workload has it */
	const char *pre, *post;				     /* for the shell, around each run */
	size_t command_count;  /* of those that take turns, if there are several */
	bool checks_offspring; /* wholly in the first run of each command, which it slows a little
				*/
	bool sync;
	int64_t delay_ms; /* negative: until the control says so */
	uint64_t timeout_ms, interval_ms, interval_count;
	struct control *control;
	const struct notes *notes;
};

/* Either may be NULL. */
struct count_callbacks {
	void *context;
	/* The counters are open, and nothing has started. */
	struct perch_error *(*begin)(void *context, struct readings *readings);
	struct perch_error *(*interval)(void *context, const struct readings *readings);
};

/* Set the options and the list; the rest starts zeroed. */
struct count_session {
	struct count_options options;
	struct event_list *list;

	/* These describe the last run. */
	struct readings readings;
	struct target target;
	struct workload workload;
	int status;	  /* as a shell would give it */
	bool has_escaped; /* the counters missed some of the command, as the kernel let go of it */
	bool is_let_go;	  /* they missed all of it */
	struct offspring offspring;
	bool has_timed_out;
	bool is_finished; /* a signal or the control asked for no more runs */

	size_t run_count;
	struct counters counters;
	struct meters meters;
	struct exec_witness exec_witness;
	VEC(int) tracepoints; /* keeps each alive between runs, as its last close is slow */
	struct loop loop;
};

/* Leaves the counters open, as closing them is slow: print first. */
MUST_USE struct perch_error *count_session_run(struct count_session *session,
					       const struct count_callbacks *callbacks);
/* Runs the post command. The results of the run hold even if that fails. */
MUST_USE struct perch_error *count_session_clean_up(struct count_session *session);
void count_session_release(struct count_session *session);

/* Whether only the command and its children are counted. */
bool count_session_follows_command(const struct count_options *options);
/* For count_session_run(): from the start of counting to its end. */
MUST_USE struct perch_error *count_session_measure(struct count_session *session,
						   const struct count_callbacks *callbacks);
