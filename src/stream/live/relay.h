/*
 * stream/live/relay.h: lets a slow sink work on a thread of its own, so that the rings do not wait.
 *
 * Its add() and pause() run on that thread, later; their errors and wishes come back with a later
 * call. Its begin() and finish() run on the caller's, while the other is not there.
 */
#pragma once

#include "base/pool.h"
#include "stream/live/sink.h"

enum {
	/* With more than this waiting, add() waits too, and the kernel counts what it must drop. */
	RELAY_BACKLOG_LIMIT = 256 << 20
};

/* A zeroed one is closed. */
struct relay {
	struct sink slow;
	struct job job;
	struct bytes unsent; /* calls since the last pause */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* Under the lock: */
	struct bytes waiting;
	enum sink_wish wish;
	bool is_ending, has_failed;
};

void relay_open(struct relay *relay, const struct sink *slow, struct sink *sink);
void relay_release(struct relay *relay);
