/* capture/open_failure.c: why the kernel refused an event, and what to do about it. */
#include "capture/open_failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "capture/privilege.h"
#include "capture/proc.h"

NEW_ERROR PRINTF(3, 4) static struct perch_error *because(const struct open_failure *failure,
							  const char *remedy, const char *format,
							  ...)
{
	char cause[256];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	return error_with_code(failure->os_code, error_new(remedy, "cannot open %s: %s",
							   failure->event->name, cause));
}

static struct perch_error *needs_level(const struct open_failure *failure, const char *what,
				       int level, int paranoid)
{
	char remedy[160];

	snprintf(remedy, sizeof(remedy), "%s%s, or 'sysctl kernel.perf_event_paranoid=%d'",
		 PRIVILEGE_REMEDY("PERFMON"), geteuid() ? ", or with CAP_PERFMON" : "", level);
	return because(failure, remedy, "%s needs privileges, as kernel.perf_event_paranoid is %d",
		       what, paranoid);
}

/*
 * Tests for CAP_PERFMON by asking for namespace records, which need it. /proc cannot tell: in a
 * user namespace it lists capabilities that do not count here.
 */
static bool is_exempt_from_paranoia(const struct event_site *self)
{
	return !event_site_try(self, &(struct attr){ .type = PERF_TYPE_SOFTWARE,
						     .config = PERF_COUNT_SW_CPU_CLOCK,
						     .disabled = 1,
						     .namespaces = 1 });
}

/* Even a user's own process cannot be traced if it is not dumpable or has more capabilities. */
static struct perch_error *explain_stranger(const struct open_failure *failure)
{
	struct proc_thread thread;
	char remedy[160];

	TRY(proc_read_thread(failure->site->tid, &thread));
	snprintf(remedy, sizeof(remedy), "%s%s", PRIVILEGE_REMEDY("PERFMON"),
		 thread.uid == getuid() ? "" : ", or as its user");
	return because(failure, remedy, "thread %d is not ours to trace%s", failure->site->tid,
		       thread.uid == getuid() ? ", as it has privileges or is not dumpable" : "");
}

static struct perch_error *explain_privilege(const struct open_failure *failure)
{
	const struct attr *attr = &failure->event->attr;
	const struct event_site self = { .tid = 0, .cpu = -1, .cgroup = -1 }, *site = failure->site;
	int paranoid = (int)proc_kernel_setting("perf_event_paranoid", 2);
	int blocked = event_site_call_is_blocked();
	struct proc_thread us;

	TRY(proc_read_thread(getpid(), &us));
	if (blocked && us.has_seccomp_filter && !(blocked == EACCES && paranoid > 2))
		return because(failure,
			       "in a container, add CAP_PERFMON ('docker run --cap-add PERFMON') "
			       "or allow the call in its profile",
			       "a seccomp filter blocks perf_event_open");
	if (blocked == ENOSYS)
		return because(failure, "use a kernel built with CONFIG_PERF_EVENTS",
			       "this kernel has no perf_event_open");
	if (paranoid > 2 && event_site_try_harmless(&self))
		return needs_level(failure, "any measurement", 2, paranoid);
	if (site->tid > 0 && event_site_try_harmless(site) && !event_site_try_harmless(&self))
		return explain_stranger(failure);
	if (is_exempt_from_paranoia(&self))
		return because(failure, "look for a lockdown or SELinux denial in dmesg",
			       "the kernel denies it even to a privileged user");
	if (site->tid < 0 && paranoid > 0 && event_site_try_harmless(site))
		return needs_level(failure, "measuring whole CPUs", 0, paranoid);
	if (attr->namespaces)
		return because(failure, PRIVILEGE_REMEDY("PERFMON"),
			       "--namespaces needs CAP_PERFMON");
	if (paranoid > 1 && (attr->sample_type & PERF_SAMPLE_PHYS_ADDR))
		return needs_level(failure, "sampling physical addresses", 1, paranoid);
	if (paranoid > -1 && attr->type == PERF_TYPE_TRACEPOINT &&
	    (attr->sample_type & PERF_SAMPLE_RAW))
		return needs_level(failure, "sampling a tracepoint", -1, paranoid);
	if (paranoid > 1 && !attr->exclude_kernel)
		return needs_level(failure, "measuring the kernel", 1, paranoid);
	return because(failure, PRIVILEGE_REMEDY("PERFMON"),
		       "permission is denied, though not by kernel.perf_event_paranoid");
}

static struct perch_error *explain_group(const struct open_failure *failure)
{
	static const char split[] = "split the group, or add :W to let it fall apart";

	if (failure->os_code == E2BIG)
		return because(failure, split, "its group is too large for the kernel to read");
	if (failure->event->attr.pinned || failure->event->attr.exclusive)
		return because(failure, "put the modifier on the leader",
			       "only a group's leader can be pinned (:D) or exclusive (:e)");
	return because(failure, split,
		       "its group is too large for the PMU's counters, or mixes PMUs or cgroups");
}

static struct perch_error *explain_absence(const struct open_failure *failure)
{
	uint32_t type = failure->event->attr.type;
	bool is_core =
		type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;

	if (is_core && event_site_try_cycles(failure->site) == ENOENT)
		return because(failure,
			       "in a virtual machine, turn on PMU passthrough, or use a software "
			       "event such as cpu-clock",
			       "this machine has no hardware PMU");
	return because(failure, "'perch list' shows the events that it has",
		       "this machine does not support the event");
}

/* NULL unless the event opens without its precision. */
static struct perch_error *explain_precision(const struct open_failure *failure)
{
	struct attr attr = failure->event->attr;

	attr.precise_ip = 0;
	if (!failure->event->attr.precise_ip || event_site_try(failure->site, &attr))
		return NULL;
	return because(failure, "use :P for the highest that it has",
		       "the PMU lacks that precision");
}

/* Takes away one part of the request after another; NULL if it never opens. */
static struct perch_error *explain_by_elimination(const struct open_failure *failure)
{
	struct attr attr = failure->event->attr;
	const struct event_site *site = failure->site;

	TRY(explain_precision(failure));
	attr.precise_ip = 0;
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = 0;
	if (failure->event->attr.branch_sample_type && !event_site_try(site, &attr))
		return because(failure,
			       "-b, -j and --call-graph lbr need a hardware event on a CPU that "
			       "records branches",
			       "its PMU cannot sample such a branch stack");
	attr.sample_type &=
		~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = attr.sample_regs_intr = attr.sample_stack_user = 0;
	if (attr.sample_type != failure->event->attr.sample_type && !event_site_try(site, &attr))
		return because(failure, "name fewer registers",
			       "the kernel cannot sample those registers");
	attr.use_clockid = attr.clockid = 0;
	if (failure->event->attr.use_clockid && !event_site_try(site, &attr))
		return because(failure, "use -k monotonic or -k monotonic_raw",
			       "the kernel cannot time its samples by that clock");
	attr.write_backward = 0;
	if (failure->event->attr.write_backward && !event_site_try(site, &attr))
		return because(failure, NULL, "--overwrite needs Linux 4.7");
	attr.sample_period = attr.sample_type = attr.freq = 0;
	if (failure->event->attr.sample_period && !event_site_try(site, &attr))
		return because(failure, "count it with 'perch stat', or try another period",
			       "its PMU cannot sample it so");
	attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = attr.exclude_idle = 0;
	attr.exclude_host = attr.exclude_guest = 0;
	if (!event_site_try(site, &attr))
		return because(failure, "leave out the modifiers",
			       "its PMU cannot tell privilege levels or guests apart");
	if (site->tid >= 0 &&
	    !event_site_try(
		    &(struct event_site){ .tid = -1, .cpu = MAX(site->cpu, 0), .cgroup = -1 },
		    &attr))
		return because(failure, "add -a", "its PMU counts only whole CPUs");
	return NULL;
}

/* Sampling irq_work_exit would itself raise it, so the kernel lets nobody do that. */
static bool may_only_be_counted(const struct open_failure *failure)
{
	struct attr counting = failure->event->attr;

	counting.sample_period = counting.freq = 0;
	return failure->os_code == EPERM && counting.type == PERF_TYPE_TRACEPOINT &&
	       failure->event->attr.sample_period && !event_site_try(failure->site, &counting);
}

struct perch_error *open_failure_explain(struct open_failure *failure)
{
	const struct attr *attr = &failure->event->attr;
	int os_code = failure->os_code;

	if (may_only_be_counted(failure)) {
		failure->is_unsupported = true;
		return because(failure, "count it with 'perch stat'",
			       "the kernel does not let it be sampled");
	}
	if (os_code == EACCES || os_code == EPERM || os_code == ENOSYS)
		return explain_privilege(failure);
	if (os_code == ENOSPC && attr->type == PERF_TYPE_BREAKPOINT)
		return because(failure, "watch fewer addresses at once",
			       "no hardware breakpoint slot is free");
	if (failure->is_member && !event_site_try(failure->site, attr))
		return explain_group(failure);
	if (os_code == EBUSY)
		return because(failure, "stop the other profiler",
			       "something else has the PMU to itself");
	if (os_code == EOVERFLOW)
		return because(failure, "raise kernel.perf_event_max_stack",
			       "a call chain of %d frames is over the kernel's limit",
			       attr->sample_max_stack);
	if (os_code == ENODEV && event_site_try_harmless(failure->site) == ENODEV)
		return because(failure, "try again", "CPU %d has gone offline", failure->site->cpu);
	if (os_code == ENOENT || os_code == ENXIO || os_code == ENODEV) {
		failure->is_unsupported = true;
		return explain_precision(failure) ?: explain_absence(failure);
	}
	if (os_code != EINVAL && os_code != EOPNOTSUPP && os_code != E2BIG)
		return error_os(os_code, NULL, "cannot open %s", failure->event->name);
	failure->is_unsupported = true;
	TRY(explain_by_elimination(failure));
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return because(failure,
			       "align the address to its length; x86 has no read-only kind",
			       "the CPU cannot watch that address in that way");
	return explain_absence(failure);
}
