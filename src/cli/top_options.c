#include "cli/top_options.h"

#include "base/text.h"

#define ARGS struct top_args

static const double shortest_delay = 0.1, longest_delay = 86400;

/* Acts as "@word @value" does in another command's table. */
static struct perch_error *pass(const struct option *table, void *args, const char *word,
				const char *value)
{
	char *words[] = { (char *)word, (char *)value, NULL };

	return options_parse(table, args, words, &(struct parsed_options){});
}

#define AS_IN(command, name, word) \
	static struct perch_error *name(void *args, const char *value, bool negated) \
	{ \
		return negated ? NULL \
			       : pass(command##_options, &((ARGS *)args)->command, word, value); \
	}

AS_IN(record, add_events, "--event")
AS_IN(record, set_filter, "--filter")
AS_IN(record, set_cgroups, "--cgroup")
AS_IN(record, set_frequency, "--freq")
AS_IN(record, set_period, "--count")
AS_IN(record, set_no_inherit, "--no-inherit")
AS_IN(record, set_buffer_size, "--mmap-pages")
AS_IN(record, want_stacks, "-g")
AS_IN(record, want_branches, "--branch-any")
AS_IN(record, set_branch_filter, "--branch-filter")
AS_IN(report, set_percent_limit, "--percent-limit")
AS_IN(report, set_percentage, "--percentage")
AS_IN(report, set_widths, "--column-widths")

/* How to record comes first, with its size, and then how to show: "dwarf,4096,fractal,2". */
static struct perch_error *set_call_graph(void *context, const char *value, bool negated UNUSED)
{
	ARGS *args = context;
	AUTO(memory_release) char *copy = NEED(strdup(value));
	size_t length = strcspn(copy, ",");
	char after = copy[length];

	copy[length] = '\0';
	if (!text_equals(copy, "fp") && !text_equals(copy, "dwarf") && !text_equals(copy, "lbr")) {
		TRY(want_stacks(args, NULL, false));
		return graph_options_parse(&args->report.report.graph, value);
	}
	copy[length] = after;
	size_t digits = after ? strspn(copy + length + 1, "0123456789") : 0;

	if (digits && strchr(",", copy[length + 1 + digits]))
		length += 1 + digits;
	copy[length] = '\0';
	TRY(pass(record_options, &args->record, "--call-graph", copy));
	return graph_options_parse(&args->report.report.graph, value + length);
}

#define TARGET(field) FIELD(record.recorder.session.target.field)
#define SAMPLING(field) FIELD(record.recorder.session.sampling.field)
#define REPORT(field) FIELD(report.report.field)
#define FOR_ANNOTATE REFUSED("press a in the browser, or see 'perch annotate'")

const struct option top_options[] = {
	{ 'p', "pid", TARGET(pids), .value_name = "PIDS", .help = "watch these processes" },
	{ 0, "descendants", FIELD(record.descendants),
	  .help = "with -p, also watch the processes that those have started (default)" },
	{ 't', "tid", TARGET(tids), .value_name = "TIDS", .help = "watch these threads" },
	{ 'a', "all-cpus", TARGET(all_cpus), .help = "watch everything on every CPU (default)" },
	{ 'C', "cpu", TARGET(cpus), .value_name = "CPUS",
	  .help = "watch everything on these CPUs, as in 0,2-3" },
	{ 'G', "cgroup", CALL(set_cgroups), .value_name = "NAMES",
	  .help = "keep the events so far to one cgroup, or each to its own" },
	{ 'i', "no-inherit", CALL(set_no_inherit),
	  .help = "do not follow new threads and child processes" },
	{ 'e', "event", CALL(add_events), .value_name = "EVENTS",
	  .help = "what to sample (default: cycles, or a clock)" },
	{ 0, "filter", CALL(set_filter), .value_name = "EXPRESSION",
	  .help = "keep only the hits of the last -e's tracepoints that match" },
	{ 'F', "freq", CALL(set_frequency), .value_name = "HZ",
	  .help = "samples a second, or max (default: 4000)" },
	{ 'c', "count", CALL(set_period), .value_name = "N", .help = "sample once in N events" },
	{ 'g', NULL, CALL(want_stacks), .help = "take call stacks, and show callees and callers" },
	{ 0, "call-graph", CALL(set_call_graph), .value_name = "WORD,...", .choices = "fp dwarf",
	  .help = "take them by fp or dwarf[,BYTES]; the words of report's -g may follow" },
	{ 'b', "branch-any", CALL(want_branches), .help = "count the branches taken" },
	{ 'j', "branch-filter", CALL(set_branch_filter), .value_name = "KINDS",
	  .help = "count the branches of some kinds, as in any_call,u" },
	{ 0, "all-cgroups", SAMPLING(with_cgroup), .help = "take the cgroup, for --sort cgroup" },
	{ 'm', "mmap-pages", CALL(set_buffer_size), .value_name = "PAGES",
	  .help = "the size of each buffer, in pages or as in 16M" },

	{ GROUP(interface, interface_options) },
	{ 'd', "delay", FIELD(delay), .value_name = "SECONDS",
	  .help = "the time between refreshes (default: 2)" },
	{ 'z', "zero", FIELD(top.forgets),
	  .help = "show only the samples since the last refresh; otherwise old ones fade" },
	{ 'E', "entries", FIELD(limits.most_rows), .value_name = "N",
	  .help = "show at most N rows" },
	{ 'f', "count-filter", FIELD(limits.least_samples), .value_name = "N",
	  .help = "hide the rows that have fewer than N samples of their own" },
	{ 'K', "hide_kernel_symbols", FIELD(top.hides_kernel),
	  .help = "drop the samples in the kernel" },
	{ 'U', "hide_user_symbols", FIELD(top.hides_user),
	  .help = "drop the samples in user space" },

	{ 's', "sort", REPORT(columns.sort), .value_name = "KEY,...",
	  .help = "one row for each comm, pid, dso, sym, cpu, srcline... (default: dso,sym)" },
	{ 0, "fields", REPORT(columns.fields), .value_name = "KEY,...",
	  .help = "show these columns: overhead, sample, period or any key" },
	{ 0, "children", FIELD(report.children),
	  .help = "with -g, also give each function the time of what it calls (default)" },
	{ 'n', "show-nr-samples", REPORT(columns.with_samples),
	  .help = "add a column that counts samples" },
	{ 0, "show-total-period", REPORT(columns.with_period),
	  .help = "add a column that sums periods" },
	{ 'H', "hierarchy", FIELD(report.style.is_hierarchy),
	  .help = "nest the rows, one level for each key" },
	{ 'w', "column-widths", CALL(set_widths), .value_name = "WIDTH,...",
	  .help = "fix the columns' widths; 0 leaves one as it is" },
	{ 0, "comms", FIELD(report.filter.comms), .value_name = "NAME,...",
	  .help = "keep the samples of threads with these names" },
	{ 0, "dsos", FIELD(report.filter.dsos), .value_name = "NAME,...",
	  .help = "keep the samples that hit these binaries" },
	{ 0, "symbols", FIELD(report.filter.symbols), .value_name = "NAME,...",
	  .help = "keep the samples that hit these functions" },
	{ 0, "percentage", CALL(set_percentage), .value_name = "BASE",
	  .choices = "absolute relative",
	  .help = "shares of all samples (absolute, the default) or of those kept (relative)" },
	{ 0, "percent-limit", CALL(set_percent_limit), .value_name = "PERCENT",
	  .help = "hide the rows and branches under this share" },
	{ 0, "max-stack", FIELD(top.max_stack), .value_name = "N",
	  .help = "use only the innermost N frames of each stack" },
	{ 0, "ignore-callees", REPORT(ignore_callees), .value_name = "REGEX",
	  .help = "count whatever these functions call as their own time" },
	{ 0, "group-sort-idx", FIELD(report.sort_event), .value_name = "N",
	  .help = "sort by event N of a group, from 0" },
	{ 0, "raw-trace", REPORT(has_raw_fields),
	  .help = "show a tracepoint's fields as they are, not as it prints them" },
	{ 0, "switch-on", REPORT(event_switch.on), .value_name = "EVENT",
	  .help = "count nothing until a sample of EVENT" },
	{ 0, "switch-off", REPORT(event_switch.off), .value_name = "EVENT",
	  .help = "count nothing after a sample of EVENT, until --switch-on's next" },
	{ 0, "show-on-off-events", REPORT(event_switch.passes_own),
	  .help = "count the samples that work those switches, too" },
	{ GROUP(naming, naming_options) },
	{ GROUP(annotator, code_options) },
	{ GROUP(verbosity, verbosity_options) },

	{ 0, "no-bpf-event", NO_EFFECT("BPF programs are known by name only") },
	{ 0, "num-thread-synthesize", NO_EFFECT("it tunes how perf reads /proc"),
	  .value_name = "N" },
	{ 0, "proc-map-timeout", NO_EFFECT("maps are always read whole"), .value_name = "MS" },

	{ 'u', "uid", REFUSED("use -p \"$(pgrep -d, -u USER)\"") },
	{ 'r', "realtime", REFUSED("if samples are lost, raise -m") },
	{ 'D', "dump-symtab", REFUSED("nm lists a binary's symbols") },
	{ 0, "overwrite", REFUSED("-z shows only the newest samples") },
	{ 0, "namespaces", REFUSED("use '--all-cgroups --sort cgroup'") },
	{ 0, "force", REFUSED("run as root, or as the owner of the process") },
	{ 0, "branch-history", REFUSED("-b counts the branches") },
	{ 0, "stitch-lbr", REFUSED("use --call-graph dwarf for whole stacks") },
	{ 0, "demangle-kernel", REFUSED("pipe the output of --stdio through c++filt") },
	{ 0, "ignore-vmlinux", REFUSED("give --kallsyms to choose where names come from") },
	{ 0, "addr2line", BUILT_IN },
	{ 0, "objdump", BUILT_IN },
	{ 0, "sym-annotate", FOR_ANNOTATE },
	{ 0, "asm-raw", FOR_ANNOTATE },
	{},
};

static struct perch_error *check(const struct top_args *args)
{
	if (!(args->delay >= shortest_delay && args->delay <= longest_delay))
		return error_new(NULL, "-d needs from %g to %g seconds, not %g", shortest_delay,
				 longest_delay, args->delay);
	if (args->top.hides_kernel && args->top.hides_user)
		return error_new("give one of them", "-K and -U together leave nothing");
	return NULL;
}

struct perch_error *top_args_parse(struct top_args *args, struct invocation *invocation)
{
	struct sampling_options *sampling = &args->record.recorder.session.sampling;
	struct report_options *report = &args->report.report;

	record_args_begin(&args->record, invocation);
	TRY(command_parse(invocation, args));
	command_set_verbosity(invocation, &args->verbosity);
	TRY(command_misused(invocation, check(args)));
	TRY(command_misused(invocation,
			    code_options_complete(&args->annotator, &args->naming, false)));
	args->top.interval_ns = (uint64_t)(args->delay * NS_PER_SEC);
	args->top.naming = (struct symbols_options){ .symfs = args->naming.symfs,
						     .kallsyms = args->naming.kallsyms,
						     .vmlinux = args->naming.vmlinux,
						     .keep_mangled = args->naming.no_demangle };
	sampling->with_cpu = true;
	args->report.skips_empty = false; /* so that the tables stay as they are */
	report->with_inlines = false;	  /* debug information takes too long to load */
	report->columns.default_sort = sampling->branch_filter ? NULL : "dso,symbol";
	return record_args_complete(&args->record, invocation);
}

void top_args_release(struct top_args *args)
{
	report_args_release(&args->report);
	record_args_release(&args->record);
}
