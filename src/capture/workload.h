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
	bool output_to_stderr; /* before workload_prepare(): stdout carries a recording */
	/* Before workload_prepare(); NULL for execvp(). */
	int (*exec)(const char *program, char *const *argv);
	pid_t pid;
	const char *program;
	int channel; /* a socket that releases the child, and returns exec's errno */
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
/* wait4(), which waits for the child to end only with @block. Returns has_ended. */
bool workload_reap(struct workload *workload, bool block);
/* As a shell would give it: 128 plus the signal, if one killed it. */
int workload_exit_status(const struct workload *workload);
/* Notes the signal that killed it, unless that was SIGINT or SIGTERM, which stop a run. */
void workload_note_killer(const struct workload *workload, const struct notes *notes);
/*
 * Warns, and returns true, if it has ended and its counters were enabled for much less than its CPU
 * time, as when the kernel detaches them at a setuid exec. @faults is how many page faults they
 * counted. An @enabled_ns or @faults of 0 is unknown.
 */
bool workload_note_escape(const struct workload *workload, uint64_t enabled_ns, uint64_t faults,
			  const struct notes *notes);
/* Kills and reaps a child that is still there. */
void workload_release(struct workload *workload);
