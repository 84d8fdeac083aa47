/* Sets up each run of a counting session, and takes it down. */
#include "stat/session.h"

#include <fcntl.h>
#include <stdio.h>

#include "capture/proc.h"
#include "stat/gaps.h"

static const int caught_signals[] = { SIGCHLD, SIGINT, SIGTERM };

bool count_session_follows_command(const struct count_options *options)
{
	const struct target_options *target = &options->target;

	return options->command && !target->all_cpus && !target->cpus && !target->pids &&
	       !target->tids;
}

static struct perch_error *run_hook(struct count_session *session, const char *flag,
				    const char *text)
{
	AUTO(workload_release)
	struct workload shell = {
		.output_to_stderr = session->options.output_to_stderr,
	};
	char *const argv[] = { "/bin/sh", "-c", (char *)text, NULL };

	if (!text)
		return NULL;
	TRY(workload_prepare(&shell, argv));
	TRY(workload_start(&shell));
	workload_reap(&shell, true);
	if (!workload_exit_status(&shell))
		return NULL;
	session->status = workload_exit_status(&shell);
	return error_new(NULL, "the %s command '%s' failed with status %d", flag, text,
			 session->status);
}

static struct perch_error *resolve_target(struct count_session *session)
{
	const struct count_options *options = &session->options;
	struct target *target = &session->target;

	TRY(target_resolve(&options->target, session->workload.pid, target));
	if (target->workload && options->command)
		snprintf(target->threads.items[0].name, sizeof(target->threads.items[0].name), "%s",
			 basename(options->command[0]));
	if (!options->each_thread || !target->is_cpu_wide)
		return NULL;
	target->is_cpu_wide = false;
	TRY(proc_list_processes(&target->pids));
	return target_list_threads(target, &target->pids);
}

static void set_start_bits(struct count_session *session)
{
	struct event *events = session->list->events.items;
	bool starts_at_exec = session->target.workload && !session->options.delay_ms;

	for (size_t i = 0; i < session->list->events.count; i++) {
		struct attr *attr = &events[i].attr;

		attr->disabled = events[i].leader == i || events[events[i].leader].tool;
		attr->enable_on_exec = attr->disabled && starts_at_exec &&
				       !event_list_group_is_cpu_wide(session->list, i);
	}
}

static struct perch_error *open_counters(struct count_session *session)
{
	bool is_first = !session->run_count;
	const struct counters_options options = { .notes = is_first ? session->options.notes
								    : NULL };

	set_start_bits(session);
	TRY(counters_open(&session->counters, session->list, &session->target, &options));
	TRY(target_note_descendants(&session->target, options.notes));
	session->readings.list = session->list;
	session->meters = (struct meters){ .counters = &session->counters,
					   .target = &session->target,
					   .workload = &session->workload,
					   .readings = &session->readings };
	TRY(meters_start(&session->meters, session->options.each_thread));
	return gaps_explain_opening(&session->readings, &session->counters, options.notes);
}

static struct perch_error *keep_tracepoints(struct count_session *session)
{
	for (size_t i = 0; i < session->counters.events.count; i++) {
		const struct opened_event *opened = &session->counters.events.items[i];

		if (session->list->events.items[i].attr.type != PERF_TYPE_TRACEPOINT ||
		    !opened->counters.count || session->counters.old_file_limit)
			continue;
		AUTO(fd_release) int fd = fcntl(opened->counters.items[0].fd, F_DUPFD_CLOEXEC, 0);

		TRY(vec_push(&session->tracepoints, fd));
		fd_take(&fd);
	}
	return NULL;
}

/* How long the counters that follow the command's children were on; or 0. */
static uint64_t inherited_time(const struct readings *readings)
{
	uint64_t longest_ns = 0;

	vec_for_each(meter, &readings->meters) {
		const struct event *event = &readings->list->events.items[meter->event];

		if (event->attr.inherit && !event->attr.pinned && !event->tool &&
		    meter->thread >= 0)
			longest_ns = MAX(longest_ns, meter->total.enabled_ns);
	}
	return longest_ns;
}

static uint64_t counted_faults(const struct readings *readings)
{
	uint64_t most = 0;

	vec_for_each(meter, &readings->meters) {
		const struct attr *attr = &readings->list->events.items[meter->event].attr;

		if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_PAGE_FAULTS &&
		    attr->inherit && !attr->exclude_user)
			most = MAX(most, meter->total.value);
	}
	return most;
}

static bool find_escape(const struct count_session *session, const struct notes *notes)
{
	const struct count_options *options = &session->options;

	if (!count_session_follows_command(options))
		return false;
	if (session->is_let_go || session->offspring.has_escaped) {
		note(notes, NOTE_WARNING,
		     "%s'%s' was not counted: the kernel lets go of a process that runs a setuid "
		     "or unreadable program; use -a as root",
		     session->is_let_go ? "" : "part of ", options->command[0]);
		return true;
	}
	return !options->delay_ms && !options->control &&
	       workload_note_escape(&session->workload, inherited_time(&session->readings),
				    counted_faults(&session->readings), notes);
}

/* A reading taken while the command runs may come before its first page fault. */
static void witness_exec(struct count_session *session)
{
	const struct count_options *options = &session->options;

	if (options->interval_ms || options->timeout_ms || options->control ||
	    !exec_witness_borrow(&session->exec_witness, &session->readings))
		exec_witness_open(&session->exec_witness, session->workload.pid,
				  options->command[0]);
}

static void end_run(struct count_session *session)
{
	workload_release(&session->workload);
	offspring_release(&session->offspring);
	exec_witness_release(&session->exec_witness);
	meters_release(&session->meters);
	counters_release(&session->counters);
	target_release(&session->target);
}

struct perch_error *count_session_run(struct count_session *session,
				      const struct count_callbacks *callbacks)
{
	const struct count_options *options = &session->options;
	bool is_new_command = session->run_count < MAX(options->command_count, 1);
	bool follows_command = count_session_follows_command(options);

	if (session->run_count == 1)
		TRY(keep_tracepoints(session));
	end_run(session);
	session->status = 0;
	session->has_timed_out = false;
	TRY(loop_catch_signals(&session->loop, caught_signals, COUNT_OF(caught_signals)));
	TRY(run_hook(session, "--pre", options->pre));
	if (options->sync)
		sync();
	session->workload.output_to_stderr = options->output_to_stderr;
	session->workload.exec = options->exec;
	if (options->command)
		TRY(workload_prepare(&session->workload, options->command));
	TRY(resolve_target(session));
	TRY(open_counters(session));
	if (follows_command)
		witness_exec(session);
	if (options->checks_offspring)
		TRY(offspring_follow(&session->offspring, session->workload.pid,
				     is_new_command && follows_command));
	if (callbacks->begin)
		TRY(callbacks->begin(callbacks->context, &session->readings));
	TRY(count_session_measure(session, callbacks));
	if (!session->run_count && !session->is_let_go)
		gaps_explain_run(&session->readings, options->notes);
	session->run_count++;
	session->has_escaped = find_escape(session, is_new_command ? options->notes : NULL);
	return NULL;
}

struct perch_error *count_session_clean_up(struct count_session *session)
{
	return run_hook(session, "--post", session->options.post);
}

void count_session_release(struct count_session *session)
{
	end_run(session);
	readings_release(&session->readings);
	vec_for_each(fd, &session->tracepoints)
		fd_release(fd);
	vec_release(&session->tracepoints);
	loop_release(&session->loop);
}
