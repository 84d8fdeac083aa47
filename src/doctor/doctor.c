/* doctor/doctor.c: tries each kind of measurement. */
#include "doctor/doctor.h"

#include "base/text.h"
#include "capture/privilege.h"
#include "capture/proc.h"
#include "doctor/known_work.h"
#include "doctor/trial.h"
#include "symbol/kallsyms.h"

struct ability {
	const char *name;
	const char *gives;
	const char *needs; /* the name of an earlier check that must have worked; or NULL */
	struct trial_plan plan;
	/* A further check once the events are open, which may conclude the finding itself. */
	struct perch_error *(*look_closer)(struct trial *trial, struct findings *findings);
};

/* Some hypervisors offer counters that stay at zero. */
static struct perch_error *see_it_count(struct trial *trial, struct findings *findings)
{
	uint64_t count;

	TRY(trial_count(trial, work_spin, &(struct repetition){ .times = 1000000 }, &count));
	if (count)
		return NULL;
	return findings_conclude(findings, FINDING_FAILS,
				 "stop any other profiler; in a virtual machine, check its PMU "
				 "passthrough",
				 "cycles can be opened, but count nothing");
}

static struct perch_error *measure_rings(struct trial *trial, struct findings *findings)
{
	if (trial->smaller_ring)
		return findings_quote(findings, FINDING_LIMITED, trial->smaller_ring);
	return findings_conclude(findings, FINDING_WORKS, NULL, "%zu KiB for each CPU",
				 trial->rings.size >> 10);
}

static struct perch_error *read_kernel_names(struct trial *trial UNUSED, struct findings *findings)
{
	AUTO(kallsyms_release) struct kallsyms kallsyms = {};
	const atomic_bool stop = false;
	int restriction = (int)proc_kernel_setting("kptr_restrict", 0);

	TRY(kallsyms_read(&kallsyms, "/proc/kallsyms", false, &stop));
	if (kallsyms.is_hidden)
		return findings_conclude(
			findings, FINDING_FAILS, privilege_kallsyms_remedy(),
			"/proc/kallsyms hides its addresses, as kernel.%s is %d",
			restriction ? "kptr_restrict" : "perf_event_paranoid",
			restriction ?: (int)proc_kernel_setting("perf_event_paranoid", 2));
	if (kallsyms.table.entries.count)
		return NULL;
	return findings_conclude(findings, FINDING_FAILS,
				 "in a container, copy the host's file and give it to --kallsyms",
				 "/proc/kallsyms lists no symbols");
}

#define SAMPLING(...) \
	.sampling = &(const struct sampling_options) \
	{ \
		__VA_ARGS__ \
	}
#define SMALL_RING .ring_size = 128 << 10, .on_this_cpu = true

static const struct ability abilities[] = {
	{ "counting", "your own processes, in user space", NULL, { "cpu-clock:u" } },
	{ "sampling",
	  "record -g",
	  "counting",
	  { "cpu-clock:u", SAMPLING(.call_graph = { CALL_GRAPH_FRAME_POINTERS }), SMALL_RING } },
	{ "dwarf-stacks",
	  "record --call-graph dwarf",
	  "sampling",
	  { "cpu-clock:u", SAMPLING(.call_graph = { CALL_GRAPH_DWARF }), SMALL_RING } },
	{ "buffers",
	  "room for stack copies",
	  "dwarf-stacks",
	  { "cpu-clock:u", SAMPLING(.call_graph = { CALL_GRAPH_DWARF }) },
	  measure_rings },
	{ "inherited-read",
	  "counter values in the samples of new threads (:S)",
	  "sampling",
	  { "cpu-clock:uS", SAMPLING(.inherit = CHOICE_ON), SMALL_RING } },
	{ "kernel-mode", "what your processes do in the kernel", "counting", { "cpu-clock:k" } },
	{ "kernel-names", "from /proc/kallsyms", NULL, {}, read_kernel_names },
	{ "whole-cpus",
	  "-a, -C and -G",
	  "counting",
	  { "cpu-clock:u", .is_cpu_wide = true, .on_this_cpu = true } },
	{ "hardware-counts", "cycles and the like", "counting", { "cycles:u" }, see_it_count },
	{ "hardware-samples",
	  "record -e cycles",
	  "hardware-counts",
	  { "cycles:u", SAMPLING(), .ring_size = 4 << 10 } },
	{ "branch-stacks",
	  "record -b and -j",
	  "hardware-samples",
	  { "cycles:u", SAMPLING(.branch_filter = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER),
	    .ring_size = 4 << 10 } },
	{ "breakpoints", "-e mem:ADDRESS", "counting", { "mem:0x10000:w:u" } },
	{ "tracefs", "the names of tracepoints", NULL, { .needs_tracefs = true } },
	{ "tracepoints",
	  "record -e SYSTEM:NAME",
	  "tracefs",
	  { "sched:sched_switch:uk", SAMPLING(), SMALL_RING, .needs_tracefs = true } },
};

static bool is_available(const struct findings *findings, const char *name)
{
	vec_for_each(finding, &findings->all)
		if (text_equals(finding->name, name))
			return finding->status == FINDING_WORKS;
	return false;
}

static struct perch_error *try_ability(const struct ability *ability, struct findings *findings)
{
	AUTO(trial_release) struct trial trial = {};

	TRY(findings_begin(findings, ability->name));
	if (ability->needs && !is_available(findings, ability->needs))
		return findings_conclude(findings, FINDING_SKIPPED, NULL, "needs %s",
					 ability->needs);
	TRY(trial_open(&trial, &ability->plan));
	TRY(findings_conclude(findings, FINDING_WORKS, NULL, "%s", ability->gives));
	return ability->look_closer ? ability->look_closer(&trial, findings) : NULL;
}

struct perch_error *doctor_try(struct findings *findings)
{
	for (size_t i = 0; i < COUNT_OF(abilities); i++)
		TRY(findings_blame(findings, FINDING_FAILS, try_ability(&abilities[i], findings)));
	return NULL;
}
