#include "stream/live/hook_plan.h"

#include "base/clock.h"
#include "elf/exports.h"
#include "stream/live/session_attrs.h"

static bool has_user_stacks(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER ||
	       (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user);
}

/* A runtime can be read only as it runs, and its frames go in a chain that is final. */
static bool can_read_runtimes(const struct session *session)
{
	const struct sampling_options *sampling = &session->options.sampling;
	bool has_stacks = false;

	vec_for_each(event, &session->list->events) {
		if (event->attr.write_backward || event->attr.defer_callchain ||
		    event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
			return false;
		has_stacks |= has_user_stacks(&event->attr);
	}
	return has_stacks && !sampling->keeps_raw_stacks && sampling->with_time != CHOICE_OFF;
}

/* Only a dynamically linked program that is given by its path can show that it starts no other. */
static struct perch_error *may_start_others(const char *program, bool *may)
{
	/* Go makes its own system calls, and shows only by the last. */
	static const char *const calls[] = { "exec",   "fexec",		  "fork",   "vfork",
					     "clone",  "posix_spawn",	  "system", "popen",
					     "daemon", "pthread_sigmask", NULL };
	AUTO(elf_file_release) struct elf_file *file = NULL;

	*may = true;
	if (strchr(program, '/'))
		TRY(error_pass_over(elf_file_open(program, &file)));
	return file && elf_file_segment(file, PT_INTERP) ? elf_imports_any(file, calls, may) : NULL;
}

struct perch_error *hook_plan_open(struct session *session)
{
	struct sample_hook *hook = &session->hook;
	bool is_early = false;

	session->reads_runtimes = session->options.with_runtimes && can_read_runtimes(session);
	if (!session->reads_runtimes)
		return NULL;
	if (session->target.workload)
		TRY(may_start_others(session->workload.program, &is_early));
	sample_hook_open(hook, session_attr(session, 0));
	hook->is_cpu_wide = session->target.is_cpu_wide;
	hook->attached_ns = is_early && hook->is_open ? clock_ns(CLOCK_MONOTONIC) : 0;
	return NULL;
}

void hook_plan_tend(struct session *session)
{
	struct sample_hook *hook = &session->hook;

	if (!hook->is_wanted || hook->attached_ns)
		return;
	hook->attached_ns = UINT64_MAX;
	for (size_t i = 0; i < tracker_index(session); i++)
		vec_for_each(counter, &session->counters.events.items[i].counters)
			sample_hook_attach(hook, session_attr(session, i), counter->fd);
	hook->attached_ns = clock_ns(CLOCK_MONOTONIC);
}
