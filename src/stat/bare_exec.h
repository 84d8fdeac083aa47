/*
 * stat/bare_exec.h: an exec that leaves none of our memory in the program's peak.
 *
 * The kernel's peak for a process covers its whole life, so a small program started by a forked
 * copy of a larger one reports the larger one's.
 */
#pragma once

#include <limits.h>

#include "base/macros.h"

/* Finds the file that execvp() would run. */
bool program_find(const char *name, char path[PATH_MAX]);
/* Whether the kernel can be made to forget a peak. */
bool bare_exec_works(void);
/* As execvp(), for a child of fork(). If the exec itself fails, the process exits with 127. */
int bare_exec(const char *program, char *const *argv);
