/* stream/live/recorder.h: runs a session to its end, heeding signals, timers and --control. */
#pragma once

#include "stream/live/session.h"

struct recorder_options {
	struct session_options session;
	const char *control;	   /* see control_open(); or NULL */
	VEC(uint64_t) toggles_ms;  /* with starts_later: when sampling goes on, off, on... */
	bool part_on_signal;	   /* SIGUSR2 begins a new part */
	uint64_t part_ns;	   /* so does this much time; 0 for never */
	int64_t realtime_priority; /* for draining the rings; 0 for none */
};

/* A zeroed one has not run. */
struct recorder {
	struct session session;
	int signal; /* the SIGINT, SIGTERM or SIGHUP that ended the recording; or 0 */
	bool signal_came_from_terminal;
	int status; /* the command's, if it ended by itself */
};

/*
 * Returns when the command or the target has ended, or on a signal, a "stop" or the sink's wish.
 * @sink is not begun until sampling has really started. Call it while no other thread takes
 * signals.
 */
MUST_USE struct perch_error *recorder_run(struct recorder *recorder, struct event_list *list,
					  const struct recorder_options *options,
					  const struct sink *sink);
/* Asks a command that is still there to end, and waits for it. Slow for tracepoints. */
void recorder_release(struct recorder *recorder);
