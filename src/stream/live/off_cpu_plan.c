#include "stream/live/off_cpu_plan.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <time.h>

#include "arch/arch.h"
#include "capture/proc.h"
#include "stream/stages/off_cpu.h"

/* The tracepoint's payload takes privileges, and has the tids of the first pid namespace. */
static struct perch_error *add_wakeups(struct event_list *list)
{
	const uint64_t cap_perfmon = 38;
	struct proc_thread us;
	struct stat status;

	TRY(proc_read_thread(getpid(), &us));
	if (!(us.capabilities & (1ULL << CAP_SYS_ADMIN | 1ULL << cap_perfmon)) ||
	    proc_has_own_pid_namespace(getpid(), &status))
		return NULL;
	return event_list_parse(list, WAKEUP_EVENT_NAME
				"/period=1,call-graph=no,name='" WAKEUP_EVENT_NAME "'/");
}

/* Each of these hides the moment at which a thread runs again. */
static const char *find_conflict(const struct event_list *list,
				 const struct session_options *session)
{
	vec_for_each(event, &list->events)
		if (event->cgroup)
			return "-G";
	if (session->target.cpus)
		return "-C";
	if (session->sampling.overwrite)
		return "--overwrite";
	if (session->sampling.with_time == CHOICE_OFF)
		return "--no-timestamp";
	if (session->sampling.no_samples)
		return "-n";
	return session->sampling.starts_later ? "-D" : NULL;
}

struct perch_error *off_cpu_plan(struct event_list *list, struct live_options *options)
{
	struct session_options *session = &options->session;
	struct sampling_options *sampling = &session->sampling;
	const char *conflict = options->control ? "--control" : find_conflict(list, session);

	if (conflict)
		return error_new("leave one out", "--off-cpu cannot follow threads with %s",
				 conflict);
	if (!sampling->call_graph.method)
		sampling->call_graph.method = arch_can_unwind(arch_of_host())
						      ? CALL_GRAPH_DWARF
						      : CALL_GRAPH_FRAME_POINTERS;
	if (!sampling->has_clock) /* one that we can read too */
		sampling->clock = CLOCK_MONOTONIC;
	sampling->has_clock = sampling->switch_records = true;
	if (!list->events.count)
		TRY(event_list_parse(list, "cpu-clock"));
	TRY(event_list_parse(list, "context-switches/period=1,name=" OFF_CPU_EVENT_NAME "/"));

	struct perch_error *absent = add_wakeups(list);

	if (absent)
		note(session->notes, NOTE_DETAIL, "wake-ups are not seen: %s", absent->message);
	return error_pass_over(absent);
}
