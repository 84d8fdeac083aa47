/* One run, from the start of counting to its end: the clock, the control and the signals. */
#include "base/clock.h"
#include "capture/hotplug.h"
#include "stat/session.h"

static const uint64_t liveness_period_ns = 20 * NS_PER_MS;
static const uint64_t patience_ns = 2 * NS_PER_SEC; /* between SIGTERM and SIGKILL */

struct count_run {
	struct count_session *session;
	const struct count_sink *sink;
	uint64_t start_ns; /* after any delay */
	bool is_delayed;
	uint64_t next_interval_ns, intervals_done;
	bool is_over;
	struct hotplug hotplug;
};

static void watch_release(struct count_run *w)
{
	hotplug_release(&w->hotplug);
}

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static struct perch_error *switch_counters(struct count_session *session, bool on)
{
	if (on)
		TRY(meters_switch(&session->meters, true));
	TRY(counters_enable(&session->counters, on));
	return on ? NULL : meters_switch(&session->meters, false);
}

static void set_start(struct count_run *w, uint64_t start_ns)
{
	uint64_t interval_ms = w->session->options.interval_ms;

	w->start_ns = start_ns;
	w->next_interval_ns = interval_ms ? start_ns + interval_ms * NS_PER_MS : LOOP_NEVER;
}

static struct perch_error *start(struct count_run *w)
{
	struct count_session *session = w->session;
	int64_t delay_ms = session->options.delay_ms;

	TRY(hotplug_start(&w->hotplug, &session->target, false));
	w->is_delayed = delay_ms > 0;
	set_start(w, now() + (w->is_delayed ? delay_ms * NS_PER_MS : 0));
	if (!delay_ms)
		TRY(meters_switch(&session->meters, true));
	for (size_t i = 0; !delay_ms && i < session->counters.events.count; i++) {
		const struct attr *attr = &session->list->events.items[i].attr;

		if (attr->disabled && !attr->enable_on_exec)
			TRY(opened_event_enable(&session->counters.events.items[i], true));
	}
	return session->workload.pid ? workload_start(&session->workload) : NULL;
}

static uint64_t timeout_at(const struct count_run *w)
{
	uint64_t timeout_ms = w->session->options.timeout_ms;

	return timeout_ms ? w->start_ns + timeout_ms * NS_PER_MS : LOOP_NEVER;
}

static bool ends_with_its_tasks(const struct count_session *session)
{
	const struct target_options *target = &session->options.target;

	return !session->workload.pid && (target->pids || target->tids);
}

static uint64_t next_deadline(const struct count_run *w)
{
	uint64_t deadline = w->is_delayed ? w->start_ns : MIN(w->next_interval_ns, timeout_at(w));
	uint64_t next_look = now() + liveness_period_ns;

	return ends_with_its_tasks(w->session) || w->session->offspring.sees_execs
		       ? MIN(deadline, next_look)
		       : deadline;
}

static void take_signals(struct count_run *w)
{
	struct count_session *session = w->session;

	for (struct loop_signal signal; loop_next_signal(&session->loop, &signal);) {
		if (signal.number == SIGCHLD)
			continue;
		/* A terminal's interrupt reaches the command too, and the first is left to it. */
		if (!signal.is_from_terminal || !session->workload.pid || session->is_finished) {
			w->is_over = true;
			session->status = STATUS_SIGNAL_BASE + signal.number;
		}
		session->is_finished = true;
	}
}

static struct perch_error *obey(struct count_run *w, enum control_command command)
{
	if (command == CONTROL_STOP)
		w->is_over = w->session->is_finished = true;
	if (command != CONTROL_ENABLE && command != CONTROL_DISABLE)
		return NULL;
	if (command == CONTROL_ENABLE) /* which makes the kernel forget a pinned event's failure */
		TRY(meters_read(&w->session->meters));
	TRY(switch_counters(w->session, command == CONTROL_ENABLE));
	note(w->session->options.notes, NOTE_DETAIL, "events %s",
	     command == CONTROL_ENABLE ? "enabled" : "disabled");
	if (w->is_delayed)
		set_start(w, now());
	w->is_delayed = false;
	return NULL;
}

static struct perch_error *take_commands(struct count_run *w)
{
	const struct count_options *options = &w->session->options;

	while (options->control && !w->is_over) {
		enum control_command command = CONTROL_NONE;
		AUTO(error_release)
		struct perch_error *error = control_next(options->control, &command);

		if (error && error->os_code)
			return TAKE(error);
		if (error)
			note(options->notes, NOTE_WARNING, "%s", error->message);
		else if (command == CONTROL_NONE)
			break;
		TRY(obey(w, command));
		TRY(control_acknowledge(options->control));
	}
	return NULL;
}

static struct perch_error *take_readings(struct count_run *w)
{
	struct count_session *session = w->session;
	struct readings *readings = &session->readings;
	uint64_t now_ns = now();

	readings->elapsed_ns = now_ns > w->start_ns ? now_ns - w->start_ns : 0;
	TRY(meters_read(&session->meters));
	session->is_let_go = exec_witness_saw_nothing(&session->exec_witness);
	vec_for_each(meter, &readings->meters)
		if (session->is_let_go && meter->thread >= 0 &&
		    !readings->list->events.items[meter->event].tool)
			meter->is_unknown = true;
	return hotplug_check(&w->hotplug, true, session->options.notes);
}

/* Deadlines are multiples of the interval, so lateness does not add up. */
static struct perch_error *take_interval(struct count_run *w)
{
	const struct count_options *options = &w->session->options;

	if (++w->intervals_done == options->interval_count) {
		w->is_over = true;
		return NULL;
	}
	TRY(take_readings(w));
	TRY(w->sink->interval(w->sink->context, &w->session->readings));
	while (w->next_interval_ns <= w->start_ns + w->session->readings.elapsed_ns)
		w->next_interval_ns += options->interval_ms * NS_PER_MS;
	return NULL;
}

static struct perch_error *take_time(struct count_run *w)
{
	struct count_session *session = w->session;

	if (w->is_delayed && now() >= w->start_ns) {
		w->is_delayed = false;
		TRY(switch_counters(session, true));
	}
	if (now() >= timeout_at(w)) {
		w->is_over = session->has_timed_out = true;
		session->status = session->workload.pid ? STATUS_SIGNAL_BASE + SIGTERM : 0;
	}
	return !w->is_over && now() >= w->next_interval_ns ? take_interval(w) : NULL;
}

static struct perch_error *step(struct count_run *w)
{
	struct count_session *session = w->session;

	TRY(loop_add(&session->loop, control_fd(session->options.control), POLLIN));
	TRY(loop_wait(&session->loop, next_deadline(w)));
	take_signals(w);
	TRY(take_commands(w));
	TRY(offspring_drain(&session->offspring));
	if (session->workload.pid && workload_reap(&session->workload, false)) {
		session->status = workload_exit_status(&session->workload);
		workload_note_killer(&session->workload, session->options.notes);
		w->is_over = true;
		TRY(offspring_judge(&session->offspring));
	}
	w->is_over |= ends_with_its_tasks(session) && !target_is_alive(&session->target);
	return w->is_over ? NULL : take_time(w);
}

/* The counts are in by now, so the time that it takes to go is in none of them. */
static struct perch_error *end_workload(struct count_run *w)
{
	struct workload *workload = &w->session->workload;
	uint64_t deadline = now() + patience_ns;

	if (!workload->has_started || workload->has_ended)
		return NULL;
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT); /* if it is stopped, it cannot obey */
	while (!workload_reap(workload, false) && now() < deadline) {
		TRY(loop_wait(&w->session->loop, deadline));
		take_signals(w);
	}
	if (!workload->has_ended)
		kill(workload->pid, SIGKILL);
	workload_reap(workload, true);
	return NULL;
}

static struct perch_error *count_to_the_end(struct count_run *w)
{
	struct count_session *session = w->session;

	TRY(start(w));
	while (!w->is_over)
		TRY(step(w));
	TRY(switch_counters(session, false));
	TRY(take_readings(w));
	if (w->is_delayed)
		note(session->options.notes, NOTE_WARNING,
		     "nothing was counted: the run ended before the delay did");
	else if (session->options.delay_ms < 0 && !session->readings.measured_ns)
		note(session->options.notes, NOTE_WARNING,
		     "nothing was counted: -D -1 waits for 'enable' from --control, and none came");
	return session->options.interval_ms
		       ? w->sink->interval(w->sink->context, &session->readings)
		       : NULL;
}

struct perch_error *count_session_watch(struct count_session *session,
					const struct count_sink *sink)
{
	AUTO(watch_release) struct count_run w = { .session = session, .sink = sink };
	AUTO(error_release) struct perch_error *error = count_to_the_end(&w);
	AUTO(error_release) struct perch_error *ending = end_workload(&w);

	return error ? TAKE(error) : TAKE(ending);
}
