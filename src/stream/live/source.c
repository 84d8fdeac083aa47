#include "stream/live/source.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/privilege.h"

enum {
	DEFAULT_TICK_MS = 80,
	/* What a runtime's frames refer to may soon be freed or moved, or end with its process. */
	RUNTIME_TICK_MS = 4,
	INTERRUPT_GRACE_MS = 1000, /* for a command to act on a Ctrl-C that it got too */
};

static void heed_signals(struct live_source *live)
{
	for (struct loop_signal caught; loop_next_signal(&live->loop, &caught);) {
		if (caught.number == SIGUSR2) {
			live->wants_part |= live->options->part_on_signal;
		} else if (caught.number != SIGCHLD) {
			live->signal = caught.number;
			live->signal_came_from_terminal = caught.is_from_terminal;
			live->has_ended = true;
		}
	}
}

static struct perch_error *enable(struct live_source *live, bool on)
{
	TRY(session_enable(&live->session, on));
	note(live->options->session.notes, NOTE_INFO, "events %s", on ? "enabled" : "disabled");
	return NULL;
}

static struct perch_error *heed_control(struct live_source *live)
{
	enum control_command command;
	AUTO(error_release) struct perch_error *unknown = control_next(live->control, &command);

	if (unknown)
		note(live->options->session.notes, NOTE_WARNING, "%s", unknown->message);
	if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
		TRY(enable(live, command == CONTROL_ENABLE));
	if (command == CONTROL_STOP) /* acknowledged once the recording is whole */
		live->has_ended = live->owes_acknowledgement = true;
	else if (command || unknown)
		TRY(control_acknowledge(live->control));
	return NULL;
}

/* Acts on the timers that are due, and gives the time to the next. */
static struct perch_error *heed_timers(struct live_source *live, int *timeout_ms)
{
	const struct live_options *options = live->options;
	const struct runtimes *runtimes = live->stream->runtimes;
	uint64_t now = clock_ns(CLOCK_MONOTONIC), passed_ms = (now - live->start_ns) / NS_PER_MS;

	*timeout_ms = options->tick_ms ?: DEFAULT_TICK_MS;
	/* A new map may be a runtime's, and takes a few rounds to get through. */
	if (runtimes && (runtimes_are_busy(runtimes) ||
			 now < live->session.rings.rest_end_ns + 4 * NS_PER_MS * RUNTIME_TICK_MS))
		*timeout_ms = MIN(*timeout_ms, RUNTIME_TICK_MS);
	for (; live->toggles_done < options->toggles_ms.count; live->toggles_done++) {
		uint64_t due_ms = options->toggles_ms.items[live->toggles_done];

		if (due_ms > passed_ms) {
			*timeout_ms = MIN(due_ms - passed_ms, (uint64_t)*timeout_ms);
			break;
		}
		TRY(enable(live, live->toggles_done % 2 == 0));
	}
	if (options->part_ns && now - live->part_start_ns >= options->part_ns) {
		live->part_start_ns = now - (now - live->part_start_ns) % options->part_ns;
		live->wants_part = true;
		*timeout_ms = 0;
	}
	return NULL;
}

struct perch_error *live_start(struct live_source *live)
{
	const struct sched_param priority = { (int)MIN(live->options->realtime_priority,
						       INT16_MAX) };

	/* A thread that unwinds must not keep this one from the rings, so it inherits nothing. */
	if (priority.sched_priority &&
	    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority) < 0)
		return error_os(errno,
				errno == EPERM ? PRIVILEGE_REMEDY("SYS_NICE")
					       : "give a number from 1 to 99",
				"cannot take the real-time priority %d", priority.sched_priority);
	TRY(session_describe(&live->session, &live->description));
	TRY(session_start(&live->session));
	live->start_ns = live->part_start_ns = clock_ns(CLOCK_MONOTONIC);
	return NULL;
}

void live_detach(struct live_source *live)
{
	record_queue_free(TAKE(live->queue));
	live->stream = NULL;
}

static struct perch_error *finish_stream(struct live_source *live)
{
	TRY(record_queue_flush(live->queue));
	return stream_finish(live->stream);
}

struct perch_error *live_switch(struct live_source *live, struct stream *stream)
{
	live->wants_part = false;
	if (live->stream) {
		TRY(session_settle(&live->session, live->queue, false));
		TRY(session_describe(&live->session, &live->description));
		TRY(finish_stream(live));
	}
	if (stream != live->stream) {
		live_detach(live);
		TRY(record_queue_new(stream, &live->queue));
		live->stream = stream;
	}
	TRY(stream_start(stream));
	TRY(record_queue_add(live->queue, bytes_span(&live->description)));
	bytes_release(&live->description);
	return NULL;
}

static struct perch_error *wait_for_rings(struct live_source *live)
{
	int control = control_fd(live->control), timeout_ms;

	TRY(heed_timers(live, &timeout_ms));
	TRY(loop_add(&live->loop, control, POLLIN));
	TRY(loop_add(&live->loop, live->stop_fd, POLLIN));
	TRY(rings_wait(&live->session.rings, &live->loop, loop_deadline_in(timeout_ms)));
	heed_signals(live);
	return loop_events(&live->loop, control) ? heed_control(live) : NULL;
}

struct perch_error *live_pump(struct live_source *live)
{
	struct session *session = &live->session;

	while (!live->has_ended) {
		TRY(wait_for_rings(live));
		TRY(session_drain(session, live->queue));
		TRY(record_queue_send(live->queue, session_has_rounds(session)));

		enum stream_request request = live->stream->request;

		live->has_ended |= request == STREAM_STOP || session_has_ended(session);
		if (loop_events(&live->loop, live->stop_fd) &&
		    eventfd_read(live->stop_fd, &(eventfd_t){ 0 }) == 0)
			break;
		if ((live->wants_part || request == STREAM_NEW_PART) && !live->has_ended)
			TRY(live_switch(live, live->stream));
	}
	return NULL;
}

void live_stop(struct live_source *live)
{
	eventfd_write(live->stop_fd, 1);
}

struct perch_error *live_finish(struct live_source *live)
{
	const struct workload *workload = &live->session.workload;

	TRY(session_enable(&live->session, false));
	TRY(session_settle(&live->session, live->queue, true));
	TRY(finish_stream(live));
	if (workload->has_ended) {
		int killer =
			WIFSIGNALED(workload->wait_status) ? WTERMSIG(workload->wait_status) : 0;

		live->status = workload_exit_status(workload);
		if (killer == SIGINT || killer == SIGTERM)
			live->signal = live->signal ?: killer;
		workload_note_killer(workload, live->session.options.notes);
	}
	return live->owes_acknowledgement ? control_acknowledge(live->control) : NULL;
}

static void stop_listening(struct live_source *live)
{
	live_detach(live);
	control_close(TAKE(live->control));
	loop_release(&live->loop);
}

static struct perch_error *run(struct source *source, struct stream *stream)
{
	struct live_source *live = (struct live_source *)source;
	struct perch_error *error = live->start_ns ? NULL : live_start(live);

	error = error ?: live_switch(live, stream) ?: live_pump(live) ?: live_finish(live);
	stop_listening(live);
	return error;
}

struct perch_error *live_open(struct live_source *live, struct event_list *list,
			      const struct live_options *options)
{
	live->source = (struct source){ .recording = &live->session.recording, .run = run };
	live->options = options;
	live->stop_fd = -1;
	if (options->control)
		TRY(control_open(options->control, &live->control));
	if (options->takes_signals) {
		const int caught[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR2,
				       loop_unless_ignored(SIGHUP) };

		TRY(loop_catch_signals(&live->loop, caught, COUNT_OF(caught)));
	} else if ((live->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
		return error_os(errno, NULL, "cannot start sampling");
	}
	TRY(session_open(&live->session, list, &options->session));
	live->source.hook = live->session.reads_runtimes ? &live->session.hook : NULL;
	return NULL;
}

void live_release(struct live_source *live)
{
	struct workload *workload = &live->session.workload;
	int grace_ms = live->signal_came_from_terminal ? INTERRUPT_GRACE_MS : 0;

	if (!live->options)
		return;
	stop_listening(live);
	while (workload->has_started && !workload_reap(workload, false) && grace_ms--)
		loop_sleep(1);
	if (workload->has_started && !workload->has_ended) {
		kill(workload->pid, SIGTERM);
		kill(workload->pid, SIGCONT);
		workload_reap(workload, true);
	}
	session_release(&live->session);
	bytes_release(&live->description);
	fd_release(&live->stop_fd);
}
