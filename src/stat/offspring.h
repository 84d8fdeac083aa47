/*
 * stat/offspring.h: finds the processes of a command whose work is missing from its counts: those
 * that outlive it, and those that escape, as the kernel detaches counters from a setuid or
 * unreadable program.
 */
#pragma once

#include "capture/rings.h"

/* A zeroed one follows nothing, and finds nothing. */
struct offspring {
	bool outlives, has_escaped; /* set by offspring_judge() */

	bool sees_execs, has_lost_records;
	struct event_list list;
	struct target target;
	struct counters counters;
	struct rings rings;
	/* Twice the time of each process's last exec or mapping, plus 1 if that was an exec. */
	struct map latest_of_pid;
};

/*
 * Call it before @pid execs. Only with @sees_execs are escapes found; that costs the command a
 * record for each mapping, and needs offspring_drain() every few milliseconds.
 */
MUST_USE struct perch_error *offspring_follow(struct offspring *offspring, pid_t pid,
					      bool sees_execs);
MUST_USE struct perch_error *offspring_drain(struct offspring *offspring);
/* Sets outlives and has_escaped. Call it after the command ends and before its counters stop. */
MUST_USE struct perch_error *offspring_judge(struct offspring *offspring);
void offspring_release(struct offspring *offspring);
