/* cli/record_options.c: the options that say what to sample, for each command that records. */
#include "cli/record_options.h"

#include <stdio.h>

#include "base/text.h"

/* Each letter of @units multiplies by the factor at its position. */
static bool parse_scaled(const char *text, const char *units, const uint64_t *factors,
			 uint64_t *value)
{
	size_t length = strlen(text);
	const char *unit = length ? strchr(units, text[length - 1]) : NULL;
	char number[32] = "";

	if (!unit || length > sizeof(number))
		return false;
	memcpy(number, text, length - 1);
	return text_to_u64(number, value) && *value &&
	       !__builtin_mul_overflow(*value, factors[unit - units], value);
}

bool record_parse_size(const char *text, uint64_t *bytes)
{
	static const uint64_t factors[] = { 1, 1 << 10, 1 << 20, 1 << 30 };

	return parse_scaled(text, "BKMG", factors, bytes) ||
	       parse_scaled(text, "bk", factors, bytes);
}

bool record_parse_duration(const char *text, uint64_t *ns)
{
	static const uint64_t factors[] = { NS_PER_SEC, 60 * NS_PER_SEC, 3600 * NS_PER_SEC,
					    86400 * NS_PER_SEC };

	return parse_scaled(text, "smhd", factors, ns);
}

static struct sampling_options *sampling_of(void *args)
{
	return &((struct record_args *)args)->live.session.sampling;
}

struct perch_error *option_add_events(void *events, const char *value, bool negated UNUSED)
{
	return event_list_parse(events, value);
}

struct perch_error *option_set_filter(void *events, const char *value, bool negated UNUSED)
{
	return event_list_set_filter(events, value);
}

struct perch_error *option_set_cgroups(void *events, const char *value, bool negated UNUSED)
{
	return target_assign_cgroups(events, value);
}

/* Defines a function for CALL(). */
#define HANDLER(name) \
	static struct perch_error *name(void *args, const char *value UNUSED, bool negated UNUSED)

HANDLER(exclude_ourselves)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "common_pid != %d", getpid());
	return negated ? NULL
		       : event_list_set_filter(&((struct record_args *)args)->events, filter);
}

HANDLER(set_frequency)
{
	uint64_t *frequency = &sampling_of(args)->frequency;

	*frequency = FREQUENCY_HIGHEST;
	if (text_equals(value, "max") || (text_to_u64(value, frequency) && *frequency))
		return NULL;
	return error_new(NULL, "-F needs a whole number from 1 up, or max, not '%s'", value);
}

HANDLER(set_period)
{
	if (text_to_u64(value, &sampling_of(args)->period) && sampling_of(args)->period)
		return NULL;
	return error_new(NULL, "-c needs a whole number from 1 up, not '%s'", value);
}

HANDLER(want_call_graph)
{
	struct call_graph *graph = &sampling_of(args)->call_graph;

	graph->method = graph->method ?: CALL_GRAPH_FRAME_POINTERS;
	return NULL;
}

HANDLER(set_call_graph)
{
	return call_graph_parse(value, &sampling_of(args)->call_graph);
}

HANDLER(set_branch_filter)
{
	return branch_filter_parse(negated ? "no" : value ?: "any",
				   &sampling_of(args)->branch_filter);
}

static struct perch_error *set_registers(void *mask, const char *value, bool negated)
{
	*(uint64_t *)mask = 0;
	return negated ? NULL : register_list_parse(value, mask);
}

HANDLER(set_clock)
{
	sampling_of(args)->has_clock = true;
	return clock_name_parse(value, &sampling_of(args)->clock);
}

HANDLER(set_no_inherit)
{
	sampling_of(args)->inherit = negated ? CHOICE_ON : CHOICE_OFF;
	return NULL;
}

/* For a flag whose default depends on other options. */
static struct perch_error *set_choice(void *choice, const char *value UNUSED, bool negated)
{
	*(enum choice *)choice = negated ? CHOICE_OFF : CHOICE_ON;
	return NULL;
}

/* What follows a comma is for AUX areas, of which perch maps none. */
HANDLER(set_buffer_size)
{
	uint64_t *size = &((struct record_args *)args)->live.session.buffer_size, pages;
	AUTO(memory_release) char *text = NEED(strndup(value, strcspn(value, ",")));

	if (*value == ',' || record_parse_size(text, size))
		return NULL;
	if (text_to_u64(text, &pages) && pages &&
	    !__builtin_mul_overflow(pages, sysconf(_SC_PAGESIZE), size))
		return NULL;
	return error_new(NULL, "-m needs a number of pages or a size such as 16M, not '%s'", value);
}

HANDLER(set_delay)
{
	__auto_type toggles = &((struct record_args *)args)->live.toggles_ms;
	AUTO(memory_release) char *copy = NEED(strdup(value));
	uint64_t at, previous = 0;

	toggles->count = 0;
	sampling_of(args)->starts_later = !text_equals(value, "0");
	if (text_equals(value, "-1") || text_equals(value, "0"))
		return NULL;
	for (char *rest = copy, *word; (word = strsep(&rest, toggles->count % 2 ? "," : "-"));) {
		if (!text_to_u64(word, &at) || at < previous)
			return error_new("write MS, -1, or ranges in order such as 10-20,30-40",
					 "-D cannot be '%s'", value);
		TRY(vec_push(toggles, previous = at));
	}
	return NULL;
}

HANDLER(set_synthesis)
{
	struct omissions *omit = &((struct record_args *)args)->live.session.omit;
	AUTO(memory_release) char *copy = NEED(strdup(value));

	*omit = (struct omissions){ .tasks = true, .maps = true, .cgroups = true };
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (text_equals(word, "all"))
			*omit = (struct omissions){};
		else if (text_equals(word, "task"))
			omit->tasks = false;
		else if (text_equals(word, "mmap"))
			omit->tasks = omit->maps = false;
		else if (text_equals(word, "cgroup"))
			omit->cgroups = false;
		else if (!text_equals(word, "no"))
			return error_new("choose from all, task, mmap, cgroup, no",
					 "--synth cannot be '%s'", word);
	}
	return NULL;
}

#define ARGS struct record_args
#define TARGET(field) FIELD(live.session.target.field)
#define SAMPLING(field) FIELD(live.session.sampling.field)
const struct option record_options[] = {
	{ 'e', "event", CALL_ON(events, option_add_events), .value_name = "EVENTS",
	  .help = "what to sample; 'perch list' shows the names (default: cycles, or a clock)" },
	{ 0, "filter", CALL_ON(events, option_set_filter), .value_name = "EXPRESSION",
	  .help = "keep only the hits of the last -e's tracepoints that match" },
	{ 0, "exclude-perf", CALL(exclude_ourselves),
	  .help = "drop perch's own hits of the last -e's tracepoints" },
	{ 0, "all-user", SAMPLING(user_only), .help = "sample only user space" },
	{ 0, "all-kernel", SAMPLING(kernel_only), .help = "sample only the kernel" },

	{ 'p', "pid", TARGET(pids), .value_name = "PIDS", .help = "attach to running processes" },
	{ 0, "descendants", FIELD(descendants),
	  .help = "with -p, also attach to the processes that those have started (default)" },
	{ 't', "tid", TARGET(tids), .value_name = "TIDS", .help = "attach to running threads" },
	{ 'a', "all-cpus", TARGET(all_cpus), .help = "sample everything on every CPU" },
	{ 'C', "cpu", TARGET(cpus), .value_name = "CPUS",
	  .help = "sample everything on these CPUs, as in 0,2-3" },
	{ 'G', "cgroup", CALL_ON(events, option_set_cgroups), .value_name = "NAMES",
	  .help = "keep the events so far to one cgroup, or each to its own" },
	{ 'i', "no-inherit", CALL(set_no_inherit),
	  .help = "do not follow new threads and child processes" },
	{ 0, "per-thread", SAMPLING(per_thread),
	  .help = "use a buffer for each thread, not each CPU; implies --no-inherit" },
	{ 'u', "uid", REFUSED("use -p \"$(pgrep -d, -u USER)\""), .value_name = "USER" },

	{ 'F', "freq", CALL(set_frequency), .value_name = "HZ",
	  .help = "samples a second, or max (default: 4000)" },
	{ 0, "strict-freq", SAMPLING(strict_frequency),
	  .help = "fail if the kernel's limit is lower than that" },
	{ 'c', "count", CALL(set_period), .value_name = "N", .help = "sample once in N events" },
	{ 'n', "no-samples", SAMPLING(no_samples), .help = "take no samples; for use with -s" },
	{ 'D', "delay", CALL(set_delay), .value_name = "MS",
	  .help = "start after MS, only in ranges such as 10-20,30-40, or with -1 on --control's "
		  "word" },
	{ 0, "control", FIELD(live.control), .value_name = "fifo:CTL[,ACK]|fd:CTL[,ACK]",
	  .help = "take the commands enable, disable, stop and ping from there" },

	{ 'g', NULL, CALL(want_call_graph),
	  .help = "record call stacks, by frame pointers unless --call-graph says otherwise" },
	{ 0, "call-graph", CALL(set_call_graph), .value_name = "HOW", .choices = "fp dwarf lbr",
	  .help = "record call stacks by fp[,DEPTH][,defer], dwarf[,BYTES] or lbr" },
	{ 0, "runtimes", FIELD(live.session.with_runtimes),
	  .help = "give stacks the functions of Python, Java and JavaScript (default)" },
	{ 0, "user-callchains", SAMPLING(user_frames_only),
	  .help = "leave out the kernel's frames" },
	{ 0, "kernel-callchains", SAMPLING(kernel_frames_only),
	  .help = "leave out the frames in user space" },
	{ 'b', "branch-any", CALL(set_branch_filter), .help = "add the last branches taken" },
	{ 'j', "branch-filter", CALL(set_branch_filter), .value_name = "KINDS",
	  .help = "add the last branches of some kinds, as in any_call,u" },
	{ 'I', "intr-regs", CALL_ON(live.session.sampling.interrupt_registers, set_registers),
	  .value_name = "NAMES", .implied = "",
	  .help = "add the registers at the moment of the sample" },
	{ 0, "user-regs", CALL_ON(live.session.sampling.user_registers, set_registers),
	  .value_name = "NAMES", .implied = "", .help = "add the registers of user space" },
	{ 'd', "data", SAMPLING(with_address), .help = "add the data address and its source" },
	{ 0, "sample-mem-info", SAMPLING(with_data_source),
	  .help = "add where the data came from" },
	{ 0, "phys-data", SAMPLING(with_physical_address),
	  .help = "add the physical data address" },
	{ 0, "data-page-size", SAMPLING(with_data_page_size), .help = "add the data's page size" },
	{ 0, "code-page-size", SAMPLING(with_code_page_size), .help = "add the code's page size" },
	{ 'W', "weight", SAMPLING(with_weight), .help = "add the cost that the PMU measured" },
	{ 0, "transaction", SAMPLING(with_transaction), .help = "add why a transaction aborted" },
	{ 'T', "timestamp", CALL_ON(live.session.sampling.with_time, set_choice),
	  .help = "add the time (the default)" },
	{ 'k', "clockid", CALL(set_clock), .value_name = "CLOCK",
	  .choices = "mono raw real boot tai",
	  .help = "take times from mono, raw, real, boot or tai" },
	{ 'P', "period", CALL_ON(live.session.sampling.with_period, set_choice),
	  .help = "add the period even if it is fixed" },
	{ 'R', "raw-samples", SAMPLING(with_raw), .help = "add the raw data of every event" },
	{ 0, "sample-cpu", SAMPLING(with_cpu), .help = "add the CPU's number" },
	{ 0, "sample-identifier", SAMPLING(with_identifier),
	  .help = "add the event's id, in a fixed place" },
	{ 0, "all-cgroups", SAMPLING(with_cgroup), .help = "add the cgroup" },
	{ 0, "running-time", SAMPLING(with_running_time),
	  .help = "add how long each :S event was enabled and running" },

	{ 's', "stat", SAMPLING(thread_counts), .help = "record each thread's counts as it ends" },
	{ 0, "switch-events", SAMPLING(switch_records), .help = "record each context switch" },
	{ 0, "latency", FIELD(for_latency),
	  .help = "record what 'report --latency' needs: the switches" },
	{ 0, "namespaces", SAMPLING(namespace_records), .help = "record each thread's namespaces" },
	{ 0, "data-mmap", CALL_ON(live.session.sampling.data_maps, set_choice),
	  .help = "record maps of data as well as of code (default with -d)" },
	{ 0, "no-buildid-mmap", SAMPLING(no_build_ids_in_maps),
	  .help = "put inodes in the records of maps, in place of build ids" },
	{ 0, "synth", CALL(set_synthesis), .value_name = "WHAT",
	  .help = "what to read from /proc at the start: all, no, or task, mmap and cgroup" },

	{ 'm', "mmap-pages", CALL(set_buffer_size), .value_name = "PAGES",
	  .help = "the size of each buffer, in pages or as in 16M" },
	{ 0, "overwrite", SAMPLING(overwrite),
	  .help = "keep only the newest samples: those that the buffers hold at the end" },
	{ 0, "no-buffering", SAMPLING(wake_at_once), .help = "collect each sample as it is taken" },
	{ 'r', "realtime", FIELD(live.realtime_priority), .value_name = "PRIORITY",
	  .help = "collect samples at this SCHED_FIFO priority" },

	{ 'S', "snapshot",
	  REFUSED("perch records no AUX traces; --overwrite keeps the last samples"),
	  .value_name = "HOW", .implied = "" },
	{ 0, "aux-sample", REFUSED("perch records no AUX traces; -b gives the last branches"),
	  .value_name = "HOW", .implied = "" },
	{ 0, "setup-filter", REFUSED("perch has no BPF filters; --filter works on tracepoints"),
	  .value_name = "ACTION" },
	{},
};

void record_args_begin(struct record_args *args, struct invocation *invocation)
{
	args->events.notes = args->live.session.notes = &invocation->notes;
	args->live.session.with_runtimes = true;
}

/* By default, existing child processes are sampled if new ones are: that is, with inherit. */
static enum descendants choose_descendants(const struct record_args *args)
{
	const struct sampling_options *sampling = &args->live.session.sampling;

	if (args->descendants.given)
		return args->descendants.on ? DESCENDANTS_MEASURED : DESCENDANTS_IGNORED;
	return sampling->inherit == CHOICE_OFF || sampling->per_thread ? DESCENDANTS_MENTIONED
								       : DESCENDANTS_MEASURED;
}

struct perch_error *record_args_complete(struct record_args *args, struct invocation *invocation)
{
	struct session_options *session = &args->live.session;
	struct target_options *target = &session->target;
	bool attaches = target->pids || target->tids;

	session->sampling.switch_records |= args->for_latency;
	session->command = *invocation->argv ? invocation->argv : NULL;
	if (args->descendants.on && !target->pids)
		return command_misused(
			invocation,
			error_new("add -p", "--descendants is for processes that run already"));
	target->descendants = choose_descendants(args);
	vec_for_each(event, &args->events.events)
		target->all_cpus |= event->cgroup && !attaches;
	if (attaches && target->all_cpus)
		note(&invocation->notes, NOTE_INFO, "-p and -t win over -a");
	if (session->sampling.starts_later && !args->live.toggles_ms.count && !args->live.control)
		note(&invocation->notes, NOTE_WARNING,
		     "with -D -1 and no --control, nothing will ever start the sampling");
	return command_misused(invocation, sampling_check(&session->sampling));
}

void record_args_release(struct record_args *args)
{
	event_list_release(&args->events);
	vec_release(&args->live.toggles_ms);
}
