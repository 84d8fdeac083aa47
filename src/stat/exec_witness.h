/*
 * stat/exec_witness.h: detects that the kernel detached the counters at the command's own exec, as
 * it does if the program is setuid, setgid or unreadable, or has capabilities.
 *
 * The counters then read 0. The witness is a count of page faults, since no program runs without
 * one.
 */
#pragma once

#include "metric/readings.h"

/* A zeroed one is closed. */
struct exec_witness {
	const struct meter *meter; /* the run's own page-faults, if it serves; or NULL */
	bool is_open;
	int fd;
};

/*
 * Uses a page-faults meter of @readings as the witness; false if none is suitable. The counters
 * must be enabled from the exec to the end.
 */
bool exec_witness_borrow(struct exec_witness *witness, const struct readings *readings);
/* Opens a counter instead, before @pid runs @program. It stays closed for an ordinary program. */
void exec_witness_open(struct exec_witness *witness, pid_t pid, const char *program);
/* Whether there is a witness, and it has counted no page fault so far. */
bool exec_witness_saw_nothing(const struct exec_witness *witness);
void exec_witness_release(struct exec_witness *witness);
