/* cli/pager.h: sends standard output through $PERF_PAGER, $PAGER or less. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* A zeroed one is not running. */
struct pager {
	pid_t pid;
	/* Messages wait in a file until the pager ends, so that it does not draw over them. */
	bool holds_messages;
	int terminal; /* the real standard error, meanwhile */
};

/* Does nothing if the user asks for no pager. */
MUST_USE struct perch_error *pager_start(struct pager *pager);
/* Whether @error only means that the user quit the pager before the end of the output. */
bool pager_was_left(const struct pager *pager, const struct perch_error *error);
/* Closes standard output, and waits until the user has read it. */
void pager_finish(struct pager *pager);
