#include "cli/registry.h"

#include "base/text.h"

const struct unsupported registry_absent[] = {
	{ "archive", "a recording carries its own names, so copy the file alone" },
	{ "bench", "'perch stat --compare' times commands of your own" },
	{ "buildid-cache",
	  "there is no cache: a recording carries its names, and --symfs finds binaries" },
	{ "c2c",
	  "'perch record -d -W' and 'perch script -F addr,data_src,weight' give the accesses" },
	{ "check", "'perch version --build-options' lists the features" },
	{ "config", "there is no configuration file; give the flags" },
	{ "daemon", "run 'perch record --switch-output' as a service" },
	{ "data", "'perch export' and 'perch inject' convert recordings" },
	{ "ftrace", "'perch record -e' takes tracepoints; trace-cmd traces functions" },
	{ "iostat", "'perch stat -a -e' counts uncore events" },
	{ "kallsyms", "search /proc/kallsyms" },
	{ "kmem", "use 'perch record -g -e kmem:kmalloc'" },
	{ "kvm", "run perch inside the guest, or 'perch stat -e kvm:kvm_exit' on the host" },
	{ "kwork", "'perch record -e' takes the irq and workqueue tracepoints" },
	{ "lock", "'perch record --off-cpu' shows where threads wait" },
	{ "mem", "'perch record -d -W' samples accesses, given a memory event" },
	{ "probe", "add the probe in tracefs; 'perch record -e GROUP:NAME' then takes it" },
	{ "sched", "'perch record --off-cpu' shows time spent waiting and runnable" },
	{ "timechart", "'perch export --format firefox' gives a timeline" },
	{ "trace", "use strace, or 'perch record -e raw_syscalls:sys_enter' and 'perch script'" },
	{},
};

struct perch_error *registry_find(const struct command *const *commands, const char *name,
				  const struct command **command)
{
	struct suggestion near = { .typed = name };

	for (const struct command *const *each = commands; *each; each++) {
		*command = *each;
		if (text_equals(name, (*each)->name))
			return NULL;
		suggestion_offer(&near, (*each)->name);
	}
	const char *instead = unsupported_find(registry_absent, name);
	if (instead)
		return error_new(instead, "perf's command '%s' is not supported", name);
	if (near.best)
		return error_new(NULL, "unknown command '%s'; did you mean '%s'?", name, near.best);
	return error_new("'perch help' lists the commands", "unknown command '%s'", name);
}
