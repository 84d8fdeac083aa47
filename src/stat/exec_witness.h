/*
 * stat/exec_witness.h: finds out whether the kernel let go of a command at its own exec, as it
 * does if the program is setuid, setgid or unreadable, or has capabilities. Its counters then read
 * 0.
 */
#pragma once

#include "metric/readings.h"

/* A zeroed one is closed. */
struct exec_witness {
	const struct meter *meter; /* one of the run's own that will do; or NULL */
	bool is_open;
	int fd;
};

/* Takes one of @readings as the witness, if one will do. They must be on from the exec to the end.
 */
bool exec_witness_borrow(struct exec_witness *witness, const struct readings *readings);
/* Otherwise, before @pid runs @program. It stays closed for an ordinary program. */
void exec_witness_open(struct exec_witness *witness, pid_t pid, const char *program);
/* Whether nothing of the program has been seen so far. */
bool exec_witness_saw_nothing(const struct exec_witness *witness);
void exec_witness_release(struct exec_witness *witness);
