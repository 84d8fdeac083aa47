/*
 * base/loop.h: the one way to sleep: until a descriptor is ready, a signal comes or time is up.
 *
 * The caller writes the loop. In each turn it adds the descriptors it cares about, waits, and asks
 * what happened:
 *
 *	TRY(loop_add(&loop, fd, POLLIN));
 *	TRY(loop_wait(&loop, loop_deadline_in(100)));
 *	while (loop_next_signal(&loop, &signal)) ...
 *	if (loop_events(&loop, fd)) ...
 */
#pragma once

#include <poll.h>
#include <signal.h>

#include "base/vec.h"

/* Deadlines are in nanoseconds of CLOCK_MONOTONIC. */
#define LOOP_NOW 0
#define LOOP_NEVER UINT64_MAX

typedef VEC(struct pollfd) loop_fds;

/* A zeroed one is ready for use, and catches no signals. */
struct loop {
	loop_fds added;	 /* for the next wait */
	loop_fds polled; /* by the last wait, in the order they were added */
	bool catches_signals, has_pending_signals;
	int signal_fd;
	sigset_t signals, old_mask;
};

struct loop_signal {
	int number;
	bool is_from_terminal; /* then the whole foreground process group got it too */
};

/*
 * Blocks the signals in @numbers on this thread, so that they end a wait instead of being
 * delivered. Zeros are skipped. Only the first call on a loop has an effect. Afterwards, a wait for
 * one descriptor allocates nothing.
 */
MUST_USE struct perch_error *loop_catch_signals(struct loop *loop, const int *numbers,
						size_t count);
/* @number, or 0 if that signal is ignored, as SIGHUP is under nohup. */
int loop_unless_ignored(int number);
/* While @is_paused, the caught signals are delivered as usual. */
void loop_pause_signals(struct loop *loop, bool is_paused);
/* Discards the signals that are still pending, and restores the thread's signal mask. */
void loop_release(struct loop *loop);

/* Adds @fd, with poll(2)'s @events, to the next wait only. A negative @fd is never ready. */
MUST_USE struct perch_error *loop_add(struct loop *loop, int fd, short events);
/* The deadline @timeout_ms from now; LOOP_NEVER if that is negative. */
uint64_t loop_deadline_in(int64_t timeout_ms);
/* A signal handler's running ends the wait too. */
MUST_USE struct perch_error *loop_wait(struct loop *loop, uint64_t deadline_ns);
/* poll(2)'s revents for @fd, from the last wait. */
short loop_events(const struct loop *loop, int fd);
/* Takes the next of the signals that ended the last wait; false if none is left. */
bool loop_next_signal(struct loop *loop, struct loop_signal *signal);

/* Without a loop: waits up to @timeout_ms, or for ever if negative, for input or its end on @fd. */
bool loop_wait_for_input(int fd, int timeout_ms);
/* Returns early if a signal handler runs. */
void loop_sleep(int timeout_ms);
