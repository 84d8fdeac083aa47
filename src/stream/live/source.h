/*
 * stream/live/source.h: the source that samples a command, processes or CPUs as they run.
 *
 * It runs until the target ends, or a signal, --control, a stage or live_stop() ends it. The stages
 * are not started until sampling is. They run on a second thread: see stream/live/record_queue.h.
 */
#pragma once

#include "capture/control.h"
#include "stream/live/session.h"

struct live_options {
	struct session_options session;
	/* SIGINT, SIGTERM and SIGHUP end it, not live_stop(). No other thread may take them. */
	bool takes_signals;
	int tick_ms;		   /* the longest that a record stays in a ring; 0 for 80 */
	const char *control;	   /* see control_open(); or NULL */
	VEC(uint64_t) toggles_ms;  /* with starts_later: when sampling goes on, off, on... */
	bool part_on_signal;	   /* SIGUSR2 begins a new part (--switch-output) */
	uint64_t part_ns;	   /* so does this much time; 0 for never */
	int64_t realtime_priority; /* for draining the rings; 0 for none */
};

/* It must not move once it is open. A zeroed one is closed. */
struct live_source {
	struct source source;
	struct session session;
	bool has_ended;
	int signal; /* the SIGINT, SIGTERM or SIGHUP that ended it; or 0 */
	int status; /* the command's, if it ended by itself */

	const struct live_options *options;
	struct stream *stream;
	struct record_queue *queue;
	struct control *control;
	struct loop loop;
	int stop_fd;		  /* an eventfd, unless it takes signals */
	struct bytes description; /* the records that open the next part */
	uint64_t start_ns, part_start_ns;
	size_t toggles_done;
	bool wants_part, owes_acknowledgement, signal_came_from_terminal;
};

/* Takes no sample yet. An empty @list gets the default event. Both must outlive the source. */
MUST_USE struct perch_error *live_open(struct live_source *live, struct event_list *list,
				       const struct live_options *options);
/* Starts the command and the sampling. Running the source does this, if it was not done before. */
MUST_USE struct perch_error *live_start(struct live_source *live);
/* From any thread: makes the source's run, or live_pump(), return soon. */
void live_stop(struct live_source *live);
/* Asks a command that is still there to end, and waits for it. Slow for tracepoints. */
void live_release(struct live_source *live);

/*
 * The steps of a run, for a caller that interrupts it. live_switch() starts feeding @stream, and
 * finishes the one before, if any. After a failure, call live_detach() before a stream is released.
 */
MUST_USE struct perch_error *live_switch(struct live_source *live, struct stream *stream);
/* Drains the rings until the source has ended, or until live_stop(). */
MUST_USE struct perch_error *live_pump(struct live_source *live);
MUST_USE struct perch_error *live_finish(struct live_source *live);
void live_detach(struct live_source *live);
