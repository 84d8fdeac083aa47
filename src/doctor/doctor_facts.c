/* doctor/doctor_facts.c: the kernel, its settings, and the rights of this process. */
#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/output.h"
#include "capture/event_site.h"
#include "capture/privilege.h"
#include "capture/proc.h"
#include "doctor/doctor.h"
#include "event/pmu.h"

enum {
	MOST_PMUS_NAMED = 12
};

static void describe_kernel(struct output *out)
{
	struct utsname system = {};

	uname(&system);
	output_printf(out, "%s %s on %s", system.sysname, system.release, system.machine);
}

static struct perch_error *name_pmus(struct output *out)
{
	AUTO(event_list_release) struct event_list list = {};
	struct pmu_set *set = NEED(pmu_set_of(&list));

	TRY(pmu_find_all(set));
	TRY(pmu_find_cores(set));
	for (size_t i = 0; i < set->cores.count; i++)
		output_printf(out, "%s%s", i ? ", " : "", set->cores.items[i]->name);
	output_text(out, set->cores.count ? " for the cores; " : "none for the cores; ");
	output_printf(out, "%zu in all", set->all.count);
	for (size_t i = 0; set->all.count <= MOST_PMUS_NAMED && i < set->all.count; i++)
		output_printf(out, "%s%s", i ? ", " : ": ", set->all.items[i]->name);
	return NULL;
}

static void describe_pmus(struct output *out)
{
	AUTO(error_release) struct perch_error *error = name_pmus(out);

	if (error)
		output_text(out, error->message);
}

static void describe_paranoia(struct output *out)
{
	int64_t level = proc_kernel_setting("perf_event_paranoid", INT64_MIN);

	if (level == INT64_MIN) {
		output_text(out, "there is no kernel.perf_event_paranoid");
		return;
	}
	output_printf(out, "%" PRId64 ": without CAP_PERFMON, %s", level,
		      level > 2	   ? "nothing at all on Debian, Ubuntu and Android"
		      : level == 2 ? "one's own processes, in user space only"
		      : level == 1 ? "one's own processes, in the kernel too"
		      : level == 0 ? "whole CPUs too, but no samples of tracepoints"
				   : "everything");
}

static void describe_user(struct output *out)
{
	output_printf(out, "uid %u%s", geteuid(),
		      privilege_is_in_user_namespace()
			      ? " in a user namespace, whose capabilities do not count here"
			      : "");
}

static void describe_capabilities(struct output *out)
{
#define CAPABILITY(name) \
	{ \
		name, #name \
	}
	static const struct {
		unsigned bit;
		const char *name;
	} wanted[] = { CAPABILITY(CAP_PERFMON), CAPABILITY(CAP_SYS_ADMIN),
		       CAPABILITY(CAP_SYS_PTRACE), CAPABILITY(CAP_IPC_LOCK),
		       CAPABILITY(CAP_SYSLOG) };
	struct proc_thread us = {};

	error_free(proc_read_thread(getpid(), &us));
	for (int has = 1; has >= 0; has--) {
		const char *opening = has ? "has " : out->size ? "; lacks " : "lacks ";

		for (size_t i = 0; i < COUNT_OF(wanted); i++) {
			if ((int)(us.capabilities >> wanted[i].bit & 1) != has)
				continue;
			output_printf(out, "%s%s", opening, wanted[i].name);
			opening = ", ";
		}
	}
}

static void describe_seccomp(struct output *out)
{
	struct proc_thread us = {};

	error_free(proc_read_thread(getpid(), &us));
	output_text(out, !us.has_seccomp_filter ? "no filter"
			 : event_site_call_is_blocked()
				 ? "a filter, and perf_event_open is blocked"
				 : "a filter that lets perf_event_open through");
}

static void describe_locked_memory(struct output *out)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_MEMLOCK, &limit);
	output_printf(out, "without CAP_IPC_LOCK, %" PRId64 " KiB for each CPU, then ",
		      proc_kernel_setting("perf_event_mlock_kb", 0));
	if (limit.rlim_cur == RLIM_INFINITY)
		output_text(out, "any amount");
	else
		output_printf(out, "%llu KiB more", (unsigned long long)limit.rlim_cur >> 10);
}

static void describe_sample_rate(struct output *out)
{
	output_printf(out, "at most %" PRId64 " Hz",
		      proc_kernel_setting("perf_event_max_sample_rate", 0));
}

struct perch_error *doctor_describe(struct findings *findings)
{
	static const struct {
		const char *name;
		void (*describe)(struct output *out);
	} facts[] = {
		{ "kernel", describe_kernel },
		{ "pmus", describe_pmus },
		{ "paranoid", describe_paranoia },
		{ "user", describe_user },
		{ "capabilities", describe_capabilities },
		{ "seccomp", describe_seccomp },
		{ "locked-memory", describe_locked_memory },
		{ "sample-rate", describe_sample_rate },
	};

	for (size_t i = 0; i < COUNT_OF(facts); i++) {
		AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

		facts[i].describe(&text);
		TRY(output_flush(&text));
		TRY(findings_begin(findings, facts[i].name));
		TRY(findings_conclude(findings, FINDING_FACT, NULL, "%.*s", (int)text.size,
				      text.data));
	}
	return NULL;
}
