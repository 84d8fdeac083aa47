/* capture/fallback.c: what to give up when the kernel refuses an event. */
#include "capture/fallback.h"

#include <errno.h>
#include <time.h>

#include "base/text.h"
#include "capture/privilege.h"
#include "capture/proc.h"
#include "event/arm_generic.h"

/* Each of these takes a feature out of an attr, and tells whether it was there. */
#define DROP(name, is_there, ...) \
	static bool drop_##name(struct attr *attr) \
	{ \
		if (!(is_there)) \
			return false; \
		__VA_ARGS__; \
		return true; \
	}
#define DROP_FLAG(flag) DROP(flag, attr->flag, attr->flag = 0)
#define DROP_BITS(name, field, bits) \
	DROP(name, attr->field &(bits), attr->field &= ~(uint64_t)(bits))

DROP(deferral, attr->defer_callchain || attr->defer_output,
     attr->defer_callchain = attr->defer_output = 0)
DROP(inherited_read, attr->inherit && (attr->sample_type & PERF_SAMPLE_READ), attr->inherit = 0)
DROP_BITS(lost_count, read_format, PERF_FORMAT_LOST)
DROP(weight_struct, attr->sample_type &PERF_SAMPLE_WEIGHT_STRUCT,
     attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT)
DROP_FLAG(build_id)
DROP_BITS(page_sizes, sample_type, PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)
DROP(cgroups, attr->cgroup || (attr->sample_type & PERF_SAMPLE_CGROUP), attr->cgroup = 0,
     attr->sample_type &= ~(uint64_t)PERF_SAMPLE_CGROUP)
DROP_BITS(branch_index, branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX)
DROP_FLAG(ksymbol)
DROP_FLAG(namespaces)
DROP_FLAG(sample_max_stack)
DROP_FLAG(context_switch)
/* Any kernel refuses the other clocks for events that come by NMI. */
DROP(clock,
     attr->use_clockid &&
	     (attr->clockid == CLOCK_MONOTONIC || attr->clockid == CLOCK_MONOTONIC_RAW),
     attr->use_clockid = 0, attr->clockid = 0)
DROP(mmap2, attr->mmap2 || attr->comm_exec, attr->mmap2 = attr->comm_exec = 0)

/* The newest first. All events lose a feature together, as their records must agree. */
static const struct feature_step {
	bool (*drop)(struct attr *attr);
	const char *what, *since;
	const char *loss; /* NULL if the result means the same without it */
} steps[] = {
	{ drop_deferral, "deferred call chains", "6.19" },
	{ drop_inherited_read, "counter values in the samples of inherited events (:S)", "6.12",
	  "threads and child processes that start from now on are NOT measured. Attach with -p "
	  "once they all run, record whole CPUs with -a, or leave out :S" },
	{ drop_lost_count, "counts of lost samples for each event", "6.0" },
	{ drop_weight_struct, "weights in three parts", "5.12" },
	{ drop_build_id, "build ids in mmap records", "5.12" },
	{ drop_page_sizes, "page sizes in samples", "5.11", "samples will have none" },
	{ drop_cgroups, "cgroups in samples", "5.7", "samples will have none" },
	{ drop_branch_index, "the hardware index of branch stacks", "5.7" },
	{ drop_ksymbol, "records of generated kernel code", "5.1" },
	{ drop_namespaces, "namespace records", "4.12", "the recording will have none" },
	{ drop_sample_max_stack, "a depth limit for each event", "4.8",
	  "kernel.perf_event_max_stack applies instead" },
	{ drop_context_switch, "context switch records", "4.3", "the recording will have none" },
	{ drop_clock, "a choice of clock (-k)", "4.1", "times are on the kernel's own perf clock" },
	{ drop_mmap2, "mmap records with inodes", "3.16" },
};

enum {
	REPORTED_USER_ONLY = 1U << COUNT_OF(steps)
};

static bool opens_without(uint32_t dropped, struct attr attr, const struct event_site *site)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (dropped & (1U << i))
			steps[i].drop(&attr);
	int os_code = event_site_try(site, &attr);

	/* The kernel checks an attr's fields first, so these show that it got past them. */
	return !os_code || os_code == EACCES || os_code == ENOENT;
}

/*
 * Drops features until the attr opens, then restores each that was not to blame. Returns a bit for
 * each step that is needed; 0 if none help.
 */
static uint32_t features_to_drop(const struct attr *attr, const struct event_site *site)
{
	uint32_t dropped = 0;

	for (size_t last = 0; last < COUNT_OF(steps); last++) {
		struct attr copy = *attr;

		if (!steps[last].drop(&copy))
			continue;
		dropped |= 1U << last;
		if (!opens_without(dropped, *attr, site))
			continue;
		for (uint32_t bit = 1; bit < 1U << last; bit <<= 1)
			if ((dropped & bit) && opens_without(dropped & ~bit, *attr, site))
				dropped &= ~bit;
		return dropped;
	}
	return 0;
}

static void report_step(const struct fallback *fallback, const struct feature_step *step)
{
	const char *covered = "";

	if (step->drop == drop_inherited_read)
		covered = fallback->target->workload
				  ? "only the command's main thread is measured; "
				  : "only the threads that exist now are measured; ";
	note(fallback->options->notes, step->loss ? NOTE_WARNING : NOTE_DETAIL,
	     "this kernel refuses %s, which came in Linux %s: %s%s", step->what, step->since,
	     covered, step->loss ?: "going on without");
}

static bool drop_new_features(struct fallback *fallback, const struct event *event,
			      const struct event_site *site)
{
	uint32_t dropped = features_to_drop(&event->attr, site);
	struct event *events = fallback->list->events.items;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (!(dropped & (1U << i)))
			continue;
		vec_for_each(each, &fallback->list->events)
			if (steps[i].drop(&each->attr) && !each->attr.inherit)
				events[each->leader].attr.inherit = 0;
		if (!(fallback->reported & (1U << i)))
			report_step(fallback, &steps[i]);
	}
	vec_for_each(each, &fallback->list->events) /* a group inherits whole or not at all */
		each->attr.inherit = events[each->leader].attr.inherit;
	fallback->reported |= dropped;
	return dropped;
}

static struct perch_error *add_user_modifier(struct event_list *list, struct event *event)
{
	const char *name = event->name;
	bool needs_colon = !strpbrk(name, ":/") || event->attr.type == PERF_TYPE_BREAKPOINT ||
			   (event->tracepoint && text_equals(name, event->tracepoint));

	event->name = NEED(arena_printf(&list->arena, "%s%su", name, needs_colon ? ":" : ""));
	return NULL;
}

static void report_user_only(const struct counters_options *options, bool loses_frames)
{
	enum note_level level = options->sampling ? NOTE_WARNING : NOTE_DETAIL;
	int paranoid = (int)proc_kernel_setting("perf_event_paranoid", 2);
	const char *what = !options->sampling ? "counts"
			   : loses_frames     ? "frames and samples"
					      : "samples";

	if (paranoid < 2)
		note(options->notes, level,
		     "kernel %s are left out, as permission is denied; look for a lockdown or "
		     "SELinux denial in dmesg",
		     what);
	else
		note(options->notes, level,
		     "kernel %s are left out, as kernel.perf_event_paranoid is %d; to get them, "
		     "%s or 'sysctl kernel.perf_event_paranoid=1'",
		     what, paranoid, PRIVILEGE_REMEDY("PERFMON"));
}

static struct perch_error *keep_to_user_space(struct fallback *fallback, struct event *event,
					      const struct event_site *site, bool *changed)
{
	const struct counters_options *options = fallback->options;
	struct attr narrow = event->attr;
	bool loses_kernel = !narrow.exclude_kernel;
	bool loses_frames =
		(narrow.sample_type & PERF_SAMPLE_CALLCHAIN) && !narrow.exclude_callchain_kernel;

	if (loses_kernel ? event->levels_given : !loses_frames)
		return NULL;
	narrow.exclude_kernel = 1;
	narrow.exclude_hv |= loses_kernel;
	narrow.exclude_callchain_kernel |= loses_frames;
	int os_code = event_site_try(site, &narrow);

	/*
	 * A PMU of sysfs may refuse any exclusion, and then the privilege is what to complain of.
	 * ENODATA is for mem-loads, which is tried here without its group.
	 */
	*changed = !os_code || os_code == ENOENT || os_code == ESRCH || os_code == ENOSPC ||
		   os_code == ENODATA ||
		   ((os_code == EOPNOTSUPP || os_code == EINVAL) &&
		    (narrow.type < PERF_TYPE_MAX || features_to_drop(&narrow, site)));
	if (!*changed)
		return NULL;
	event->attr = narrow;
	if (!loses_kernel)
		return NULL;
	if (!(fallback->reported & REPORTED_USER_ONLY))
		report_user_only(options, loses_frames);
	fallback->reported |= REPORTED_USER_ONLY;
	return add_user_modifier(fallback->list, event);
}

/* Apple's PMU cannot count in guests, and must be told not to. */
static bool leave_out_guests(const struct fallback *fallback, struct event *event,
			     const struct event_site *site)
{
	struct attr narrow = event->attr;

	narrow.exclude_guest = 1;
	if (event->attr.exclude_guest || event->attr.exclude_host || event_site_try(site, &narrow))
		return false;
	event->attr = narrow;
	note(fallback->options->notes, NOTE_DETAIL, "%s: the PMU cannot count in guests",
	     event->name);
	return true;
}

static struct perch_error *use_software_clock(struct fallback *fallback, struct event *event)
{
	const struct counters_options *options = fallback->options;
	bool of_cpu = fallback->target->is_cpu_wide;
	struct attr *attr = &event->attr;

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = of_cpu ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
	attr->precise_ip = 0;
	event->most_precise = false;
	event->pmu = "software";
	event->name = NEED(arena_printf(&fallback->list->arena, "%s%s",
					of_cpu ? "cpu-clock" : "task-clock",
					attr->exclude_kernel ? ":u"
					: attr->exclude_user ? ":k"
							     : ""));
	note(options->notes, options->default_event ? NOTE_DETAIL : NOTE_WARNING,
	     "this machine cannot sample cycles: using %s, whose periods are nanoseconds",
	     event->name);
	return NULL;
}

static void break_up_group(struct fallback *fallback, size_t leader)
{
	struct event *events = fallback->list->events.items;
	const struct attr first = events[leader].attr;

	note(fallback->options->notes, fallback->options->sampling ? NOTE_WARNING : NOTE_DETAIL,
	     "the weak group of %s cannot be opened whole: its events are opened one by one",
	     events[leader].name);
	events[leader].group_name = NULL;
	for (size_t i = leader, end = event_list_group_end(fallback->list, leader); i < end; i++) {
		struct attr *attr = &events[i].attr;

		events[i].leader = i;
		attr->disabled = first.disabled;
		attr->enable_on_exec = first.enable_on_exec;
		attr->read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
		if (!attr->sample_period) {
			attr->sample_period = first.sample_period;
			attr->freq = first.freq;
		}
	}
}

static bool is_in_weak_group(const struct event_list *list, size_t index)
{
	const struct event *events = list->events.items;
	size_t leader = events[index].leader;

	return (events[index].weak_group || events[leader].weak_group) &&
	       event_list_has_members(list, leader);
}

struct perch_error *fallback_step(struct fallback *fallback, size_t index,
				  const struct event_site *site, int os_code,
				  enum fallback_result *result)
{
	struct event *event = &fallback->list->events.items[index];
	bool is_absent = os_code == ENOENT || os_code == ENXIO || os_code == ENODEV;
	bool is_invalid = os_code == EINVAL || os_code == E2BIG;
	bool changed = false;

	*result = FALLBACK_CHANGED_EVENT;
	if (os_code == EACCES || os_code == EPERM)
		TRY(keep_to_user_space(fallback, event, site, &changed));
	else if (is_absent || is_invalid)
		TRY(arm_generic_to_raw(fallback->list, event, &changed));
	if (changed || (os_code == EOPNOTSUPP && leave_out_guests(fallback, event, site)))
		return NULL;
	if (is_invalid && event_site_try(site, &event->attr) &&
	    drop_new_features(fallback, event, site)) {
		*result = FALLBACK_CHANGED_LIST;
		return NULL;
	}
	if (event->most_precise && event->attr.precise_ip) {
		/* AMD hands precise events to IBS, to which all but cycles and uops are absent. */
		event->attr.precise_ip = is_absent ? 0 : event->attr.precise_ip - 1;
		note(fallback->options->notes, NOTE_DETAIL, "%s: lowering the precision to %d",
		     event->name, event->attr.precise_ip);
		return NULL;
	}
	/* With precision or branches asked for, EOPNOTSUPP is about those. */
	is_absent |=
		os_code == EOPNOTSUPP && !event->attr.precise_ip && !event->attr.branch_sample_type;
	if (is_absent && fallback->options->sampling && event_is_cycles(event))
		return use_software_clock(fallback, event);
	*result = FALLBACK_NONE_LEFT;
	if (is_in_weak_group(fallback->list, index)) {
		break_up_group(fallback, event->leader);
		*result = FALLBACK_CHANGED_LIST;
	}
	return NULL;
}
