/*
 * stat/bare_exec.h: an exec that leaves perch's own memory out of the program's peak RSS.
 *
 * ru_maxrss covers a process's whole life, so a small program started by a forked copy of a larger
 * one reports the larger one's peak.
 */
#pragma once

#include <limits.h>

#include "base/macros.h"

/* Finds the file that execvp() would run. */
bool program_find(const char *name, char path[PATH_MAX]);
/* Whether we may reset the peak, through /proc/self/clear_refs. */
bool bare_exec_works(void);
/* As execvp(), for a child of fork(). If the exec itself fails, the process exits with 127. */
int bare_exec(const char *program, char *const *argv);
