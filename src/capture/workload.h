/* capture/workload.h: the command under measurement. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/notes.h"

/* Exit statuses, as a shell gives them. */
enum {
	STATUS_NOT_RUN = 127,
	STATUS_SIGNAL_BASE = 128
};

/* A zeroed one has no process. */
struct workload {
	bool output_to_stderr; /* set it beforehand if standard output carries a recording */
	int (*exec)(const char *program, char *const *argv); /* likewise; NULL for execvp() */
	pid_t pid;
	const char *program;
	int channel; /* lets the child go, and brings back why its exec failed */
	bool has_started, has_ended;
	int wait_status;
	struct rusage usage;
};

/*
 * Forks a child that waits, so that counters can be opened on it before it runs @argv. It will
 * start with no signal blocked.
 */
MUST_USE struct perch_error *workload_prepare(struct workload *workload, char *const *argv);
/* Lets it exec, and returns once it has; the error says why it could not. */
MUST_USE struct perch_error *workload_start(struct workload *workload);
/* Collects its end, if it has come or @block is set. Gives has_ended. */
bool workload_reap(struct workload *workload, bool block);
/* As a shell would give it: 128 plus the signal, if one killed it. */
int workload_exit_status(const struct workload *workload);
/* Tells of a signal that killed it, unless that is one with which people stop a run. */
void workload_note_killer(const struct workload *workload, const struct notes *notes);
/*
 * Whether it has ended, and its counters were on for much less than its CPU time; then it warns.
 * @faults is how many page faults they counted. An @enabled_ns or @faults of 0 is unknown.
 */
bool workload_note_escape(const struct workload *workload, uint64_t enabled_ns, uint64_t faults,
			  const struct notes *notes);
/* Ends a child that is still there. */
void workload_release(struct workload *workload);
