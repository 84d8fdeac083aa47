/*
 * capture/clone_wait.h: waits out a fork or clone that is under way.
 *
 * A child copies its parent's counters early in that call, and appears in /proc only at its end. So
 * a child that missed a counter may not be listed yet.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Returns once @tid has been in user mode, slept or gone, or at @deadline_ns (monotonic). */
void clone_wait(pid_t tid, uint64_t deadline_ns);
