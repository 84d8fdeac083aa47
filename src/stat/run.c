/* The event loop of one run: timers, --control commands and signals. */
#include "base/clock.h"
#include "capture/hotplug.h"
#include "stat/session.h"

static const uint64_t liveness_period_ns = 20 * NS_PER_MS;
static const uint64_t patience_ns = 2 * NS_PER_SEC; /* between SIGTERM and SIGKILL */

struct count_run {
	struct count_session *session;
	const struct count_callbacks *callbacks;
	uint64_t start_ns; /* after any delay */
	bool is_delayed;
	uint64_t next_interval_ns, intervals_done;
	bool is_over;
	struct hotplug hotplug;
};

static void count_run_release(struct count_run *run)
{
	hotplug_release(&run->hotplug);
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

static void set_start(struct count_run *run, uint64_t start_ns)
{
	uint64_t interval_ms = run->session->options.interval_ms;

	run->start_ns = start_ns;
	run->next_interval_ns = interval_ms ? start_ns + interval_ms * NS_PER_MS : LOOP_NEVER;
}

static struct perch_error *start(struct count_run *run)
{
	struct count_session *session = run->session;
	int64_t delay_ms = session->options.delay_ms;

	TRY(hotplug_start(&run->hotplug, &session->target, false));
	run->is_delayed = delay_ms > 0;
	set_start(run, now() + (run->is_delayed ? delay_ms * NS_PER_MS : 0));
	if (!delay_ms)
		TRY(meters_switch(&session->meters, true));
	for (size_t i = 0; !delay_ms && i < session->counters.events.count; i++) {
		const struct attr *attr = &session->list->events.items[i].attr;

		if (attr->disabled && !attr->enable_on_exec)
			TRY(opened_event_enable(&session->counters.events.items[i], true));
	}
	return session->workload.pid ? workload_start(&session->workload) : NULL;
}

static uint64_t timeout_at(const struct count_run *run)
{
	uint64_t timeout_ms = run->session->options.timeout_ms;

	return timeout_ms ? run->start_ns + timeout_ms * NS_PER_MS : LOOP_NEVER;
}

static bool ends_with_its_tasks(const struct count_session *session)
{
	const struct target_options *target = &session->options.target;

	return !session->workload.pid && (target->pids || target->tids);
}

static uint64_t next_deadline(const struct count_run *run)
{
	uint64_t deadline =
		run->is_delayed ? run->start_ns : MIN(run->next_interval_ns, timeout_at(run));
	uint64_t next_look = now() + liveness_period_ns;

	return ends_with_its_tasks(run->session) || run->session->offspring.sees_execs
		       ? MIN(deadline, next_look)
		       : deadline;
}

static void take_signals(struct count_run *run)
{
	struct count_session *session = run->session;

	for (struct loop_signal signal; loop_next_signal(&session->loop, &signal);) {
		if (signal.number == SIGCHLD)
			continue;
		/* A terminal's interrupt reaches the command too, and the first is left to it. */
		if (!signal.is_from_terminal || !session->workload.pid || session->is_finished) {
			run->is_over = true;
			session->status = STATUS_SIGNAL_BASE + signal.number;
		}
		session->is_finished = true;
	}
}

static struct perch_error *obey(struct count_run *run, enum control_command command)
{
	if (command == CONTROL_STOP)
		run->is_over = run->session->is_finished = true;
	if (command != CONTROL_ENABLE && command != CONTROL_DISABLE)
		return NULL;
	if (command == CONTROL_ENABLE) /* which makes the kernel forget a pinned event's failure */
		TRY(meters_read(&run->session->meters));
	TRY(switch_counters(run->session, command == CONTROL_ENABLE));
	note(run->session->options.notes, NOTE_DETAIL, "events %s",
	     command == CONTROL_ENABLE ? "enabled" : "disabled");
	if (run->is_delayed)
		set_start(run, now());
	run->is_delayed = false;
	return NULL;
}

static struct perch_error *take_commands(struct count_run *run)
{
	const struct count_options *options = &run->session->options;

	while (options->control && !run->is_over) {
		enum control_command command = CONTROL_NONE;
		AUTO(error_release)
		struct perch_error *error = control_next(options->control, &command);

		if (error && error->os_code)
			return TAKE(error);
		if (error)
			note(options->notes, NOTE_WARNING, "%s", error->message);
		else if (command == CONTROL_NONE)
			break;
		TRY(obey(run, command));
		TRY(control_acknowledge(options->control));
	}
	return NULL;
}

static struct perch_error *take_readings(struct count_run *run)
{
	struct count_session *session = run->session;
	struct readings *readings = &session->readings;
	uint64_t now_ns = now();

	readings->elapsed_ns = now_ns > run->start_ns ? now_ns - run->start_ns : 0;
	TRY(meters_read(&session->meters));
	session->is_let_go = exec_witness_saw_nothing(&session->exec_witness);
	vec_for_each(meter, &readings->meters)
		if (session->is_let_go && meter->thread >= 0 &&
		    !readings->list->events.items[meter->event].tool)
			meter->is_unknown = true;
	return hotplug_check(&run->hotplug, true, session->options.notes);
}

/* Deadlines are multiples of the interval, so lateness does not add up. */
static struct perch_error *take_interval(struct count_run *run)
{
	const struct count_options *options = &run->session->options;

	if (++run->intervals_done == options->interval_count) {
		run->is_over = true;
		return NULL;
	}
	TRY(take_readings(run));
	TRY(run->callbacks->interval(run->callbacks->context, &run->session->readings));
	while (run->next_interval_ns <= run->start_ns + run->session->readings.elapsed_ns)
		run->next_interval_ns += options->interval_ms * NS_PER_MS;
	return NULL;
}

static struct perch_error *take_time(struct count_run *run)
{
	struct count_session *session = run->session;

	if (run->is_delayed && now() >= run->start_ns) {
		run->is_delayed = false;
		TRY(switch_counters(session, true));
	}
	if (now() >= timeout_at(run)) {
		run->is_over = session->has_timed_out = true;
		session->status = session->workload.pid ? STATUS_SIGNAL_BASE + SIGTERM : 0;
	}
	return !run->is_over && now() >= run->next_interval_ns ? take_interval(run) : NULL;
}

static struct perch_error *step(struct count_run *run)
{
	struct count_session *session = run->session;

	TRY(loop_add(&session->loop, control_fd(session->options.control), POLLIN));
	TRY(loop_wait(&session->loop, next_deadline(run)));
	take_signals(run);
	TRY(take_commands(run));
	TRY(offspring_drain(&session->offspring));
	if (session->workload.pid && workload_reap(&session->workload, false)) {
		session->status = workload_exit_status(&session->workload);
		workload_note_killer(&session->workload, session->options.notes);
		run->is_over = true;
		TRY(offspring_judge(&session->offspring));
	}
	run->is_over |= ends_with_its_tasks(session) && !target_is_alive(&session->target);
	return run->is_over ? NULL : take_time(run);
}

/* Ends a command that is still running. The counts have been read, so they leave this out. */
static struct perch_error *end_workload(struct count_run *run)
{
	struct workload *workload = &run->session->workload;
	uint64_t deadline = now() + patience_ns;

	if (!workload->has_started || workload->has_ended)
		return NULL;
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT); /* if it is stopped, it cannot obey */
	while (!workload_reap(workload, false) && now() < deadline) {
		TRY(loop_wait(&run->session->loop, deadline));
		take_signals(run);
	}
	if (!workload->has_ended)
		kill(workload->pid, SIGKILL);
	workload_reap(workload, true);
	return NULL;
}

static struct perch_error *count_to_the_end(struct count_run *run)
{
	struct count_session *session = run->session;

	TRY(start(run));
	while (!run->is_over)
		TRY(step(run));
	TRY(switch_counters(session, false));
	TRY(take_readings(run));
	if (run->is_delayed)
		note(session->options.notes, NOTE_WARNING,
		     "nothing was counted: the run ended before the delay did");
	else if (session->options.delay_ms < 0 && !session->readings.measured_ns)
		note(session->options.notes, NOTE_WARNING,
		     "nothing was counted: -D -1 waits for 'enable' from --control, and none came");
	return session->options.interval_ms
		       ? run->callbacks->interval(run->callbacks->context, &session->readings)
		       : NULL;
}

struct perch_error *count_session_measure(struct count_session *session,
					  const struct count_callbacks *callbacks)
{
	AUTO(count_run_release)
	struct count_run run = { .session = session, .callbacks = callbacks };
	AUTO(error_release) struct perch_error *error = count_to_the_end(&run);
	AUTO(error_release) struct perch_error *ending = end_workload(&run);

	return error ? TAKE(error) : TAKE(ending);
}
