/* stream/live/recorder.c: runs a session to its end, heeding signals, timers and --control. */
#include "stream/live/recorder.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/control.h"
#include "capture/privilege.h"

enum {
	TICK_MS = 80,		   /* the longest that a record stays in a ring */
	INTERRUPT_GRACE_MS = 1000, /* for a command to act on a Ctrl-C that it got too */
};

struct recorder_loop {
	struct recorder *recorder;
	struct session *session;
	const struct recorder_options *options;
	const struct sink *sink;
	struct control *control;
	struct loop events;
	uint64_t start_ns, part_start_ns;
	size_t toggles_done;
	bool wants_part, wants_stop, owes_acknowledgement;
};

static void recorder_loop_release(struct recorder_loop *loop)
{
	control_close(loop->control);
	loop_release(&loop->events);
}

static struct perch_error *catch_signals(struct recorder_loop *loop)
{
	const int caught[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR2, loop_unless_ignored(SIGHUP) };

	return loop_catch_signals(&loop->events, caught, COUNT_OF(caught));
}

static void heed_signals(struct recorder_loop *loop)
{
	for (struct loop_signal caught; loop_next_signal(&loop->events, &caught);) {
		if (caught.number == SIGUSR2) {
			loop->wants_part |= loop->options->part_on_signal;
		} else if (caught.number != SIGCHLD) {
			loop->recorder->signal = caught.number;
			loop->recorder->signal_came_from_terminal = caught.is_from_terminal;
			loop->wants_stop = true;
		}
	}
}

static struct perch_error *enable(const struct recorder_loop *loop, bool on)
{
	TRY(session_enable(loop->session, on));
	note(loop->options->session.notes, NOTE_INFO, "events %s", on ? "enabled" : "disabled");
	return NULL;
}

static struct perch_error *heed_control(struct recorder_loop *loop)
{
	enum control_command command;
	AUTO(error_release) struct perch_error *unknown = control_next(loop->control, &command);

	if (unknown)
		note(loop->options->session.notes, NOTE_WARNING, "%s", unknown->message);
	if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
		TRY(enable(loop, command == CONTROL_ENABLE));
	if (command == CONTROL_STOP) /* acknowledged once the recording is whole */
		loop->wants_stop = loop->owes_acknowledgement = true;
	else if (command || unknown)
		TRY(control_acknowledge(loop->control));
	return NULL;
}

/* Acts on the timers that are due, and gives the time to the next. */
static struct perch_error *heed_timers(struct recorder_loop *loop, int *timeout_ms)
{
	const struct recorder_options *options = loop->options;
	uint64_t now = clock_ns(CLOCK_MONOTONIC), passed_ms = (now - loop->start_ns) / NS_PER_MS;

	*timeout_ms = TICK_MS;
	for (; loop->toggles_done < options->toggles_ms.count; loop->toggles_done++) {
		uint64_t due_ms = options->toggles_ms.items[loop->toggles_done];

		if (due_ms > passed_ms) {
			*timeout_ms = MIN(due_ms - passed_ms, TICK_MS);
			break;
		}
		TRY(enable(loop, loop->toggles_done % 2 == 0));
	}
	if (options->part_ns && now - loop->part_start_ns >= options->part_ns) {
		loop->part_start_ns = now - (now - loop->part_start_ns) % options->part_ns;
		loop->wants_part = true;
		*timeout_ms = 0;
	}
	return NULL;
}

static struct perch_error *begin_part(const struct recorder_loop *loop,
				      const struct bytes *description)
{
	const struct sink *sink = loop->sink;

	TRY(sink->begin(sink->context, &loop->session->recording));
	return sink->add(sink->context, bytes_span(description));
}

static struct perch_error *switch_part(struct recorder_loop *loop)
{
	AUTO(bytes_release) struct bytes description = {};

	loop->wants_part = false;
	TRY(session_settle(loop->session, loop->sink, false));
	TRY(session_describe(loop->session, &description));
	TRY(loop->sink->finish(loop->sink->context));
	return begin_part(loop, &description);
}

static struct perch_error *start(struct recorder_loop *loop)
{
	const struct sched_param priority = { (int)MIN(loop->options->realtime_priority,
						       INT16_MAX) };
	AUTO(bytes_release) struct bytes description = {};

	/* A thread that unwinds must not keep this one from the rings, so it inherits nothing. */
	if (priority.sched_priority &&
	    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority) < 0)
		return error_os(errno,
				errno == EPERM ? PRIVILEGE_REMEDY("SYS_NICE")
					       : "give a number from 1 to 99",
				"cannot take the real-time priority %d", priority.sched_priority);
	TRY(session_describe(loop->session, &description));
	TRY(session_start(loop->session));
	loop->start_ns = loop->part_start_ns = clock_ns(CLOCK_MONOTONIC);
	return begin_part(loop, &description);
}

static struct perch_error *turn(struct recorder_loop *loop)
{
	int control = control_fd(loop->control);
	const struct sink *sink = loop->sink;
	enum sink_wish wish = SINK_GO_ON;
	int timeout_ms;

	TRY(heed_timers(loop, &timeout_ms));
	TRY(loop_add(&loop->events, control, POLLIN));
	TRY(rings_wait(&loop->session->rings, &loop->events, loop_deadline_in(timeout_ms)));
	heed_signals(loop);
	if (loop_events(&loop->events, control))
		TRY(heed_control(loop));
	TRY(session_drain(loop->session, sink));
	TRY(sink->pause(sink->context, session_has_rounds(loop->session), &wish));
	loop->wants_stop |= wish == SINK_STOP || session_has_ended(loop->session);
	if ((loop->wants_part || wish == SINK_NEW_PART) && !loop->wants_stop)
		TRY(switch_part(loop));
	return NULL;
}

static void note_command_end(struct recorder *recorder)
{
	const struct workload *workload = &recorder->session.workload;
	int killer = WIFSIGNALED(workload->wait_status) ? WTERMSIG(workload->wait_status) : 0;

	recorder->status = workload_exit_status(workload);
	if (killer == SIGINT || killer == SIGTERM)
		recorder->signal = recorder->signal ?: killer;
	workload_note_killer(workload, recorder->session.options.notes);
}

struct perch_error *recorder_run(struct recorder *recorder, struct event_list *list,
				 const struct recorder_options *options, const struct sink *sink)
{
	struct session *session = &recorder->session;
	AUTO(recorder_loop_release)
	struct recorder_loop loop = {
		.recorder = recorder, .session = session, .options = options, .sink = sink
	};

	if (options->control)
		TRY(control_open(options->control, &loop.control));
	TRY(catch_signals(&loop));
	TRY(session_open(session, list, &options->session));
	TRY(start(&loop));
	while (!loop.wants_stop)
		TRY(turn(&loop));
	TRY(session_enable(session, false));
	TRY(session_settle(session, sink, true));
	TRY(sink->finish(sink->context));
	if (session->workload.has_ended)
		note_command_end(recorder);
	return loop.owes_acknowledgement ? control_acknowledge(loop.control) : NULL;
}

void recorder_release(struct recorder *recorder)
{
	struct workload *workload = &recorder->session.workload;
	int grace_ms = recorder->signal_came_from_terminal ? INTERRUPT_GRACE_MS : 0;

	while (workload->has_started && !workload_reap(workload, false) && grace_ms--)
		loop_sleep(1);
	if (workload->has_started && !workload->has_ended) {
		kill(workload->pid, SIGTERM);
		kill(workload->pid, SIGCONT);
		workload_reap(workload, true);
	}
	session_release(&recorder->session);
}
