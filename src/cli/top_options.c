#include "cli/top_options.h"

#include "base/text.h"

#define ARGS struct top_args

static const double shortest_delay = 0.1, longest_delay = 86400;

/* The method and its size come first, then the words of report's -g: "dwarf,4096,fractal,2". */
static struct perch_error *set_call_graph(void *context, const char *value, bool negated UNUSED)
{
	ARGS *args = context;
	struct call_graph *graph = &args->record.live.session.sampling.call_graph;
	AUTO(memory_release) char *copy = NEED(strdup(value));
	size_t length = strcspn(copy, ",");
	char after = copy[length];

	copy[length] = '\0';
	if (!text_equals(copy, "fp") && !text_equals(copy, "dwarf") && !text_equals(copy, "lbr")) {
		graph->method = graph->method ?: CALL_GRAPH_FRAME_POINTERS;
		return graph_options_parse(&args->report.report.graph, value);
	}
	copy[length] = after;
	size_t digits = after ? strspn(copy + length + 1, "0123456789") : 0;

	if (digits && strchr(",", copy[length + 1 + digits]))
		length += 1 + digits;
	copy[length] = '\0';
	TRY(call_graph_parse(copy, graph));
	return graph_options_parse(&args->report.report.graph, value + length);
}

#define AS_IN_RECORD BORROW(record, record_options)
#define AS_IN_REPORT BORROW(report, report_options)
#define FOR_ANNOTATE REFUSED("press a in the browser, or see 'perch annotate'")

const struct option top_options[] = {
	{ 'p', "pid", AS_IN_RECORD, .help = "watch these processes" },
	{ 0, "descendants", AS_IN_RECORD,
	  .help = "with -p, also watch the processes that those have started (default)" },
	{ 't', "tid", AS_IN_RECORD, .help = "watch these threads" },
	{ 'a', "all-cpus", AS_IN_RECORD, .help = "watch everything on every CPU (default)" },
	{ 'C', "cpu", AS_IN_RECORD, .help = "watch everything on these CPUs, as in 0,2-3" },
	{ 'G', "cgroup", AS_IN_RECORD },
	{ 'i', "no-inherit", AS_IN_RECORD },
	{ 'e', "event", AS_IN_RECORD, .help = "what to sample (default: cycles, or a clock)" },
	{ 0, "filter", AS_IN_RECORD },
	{ 'F', "freq", AS_IN_RECORD },
	{ 'c', "count", AS_IN_RECORD },
	{ 'g', NULL, AS_IN_RECORD, .help = "take call stacks, and show callees and callers" },
	{ 0, "call-graph", CALL(set_call_graph), .value_name = "WORD,...", .choices = "fp dwarf",
	  .help = "take them by fp or dwarf[,BYTES]; the words of report's -g may follow" },
	{ 'b', "branch-any", AS_IN_RECORD, .help = "count the branches taken" },
	{ 'j', "branch-filter", AS_IN_RECORD,
	  .help = "count the branches of some kinds, as in any_call,u" },
	{ 0, "all-cgroups", AS_IN_RECORD, .help = "take the cgroup, for --sort cgroup" },
	{ 'm', "mmap-pages", AS_IN_RECORD },

	{ GROUP(interface, interface_options) },
	{ 'd', "delay", FIELD(delay), .value_name = "SECONDS",
	  .help = "the time between refreshes (default: 2)" },
	{ 'z', "zero", FIELD(top.forgets),
	  .help = "show only the samples since the last refresh; otherwise old ones fade" },
	{ 'E', "entries", FIELD(limits.most_rows), .value_name = "N",
	  .help = "show at most N rows" },
	{ 'f', "count-filter", FIELD(limits.least_samples), .value_name = "N",
	  .help = "hide the rows that have fewer than N samples of their own" },
	{ 'K', "hide_kernel_symbols", FIELD(report.report.selection.hides_kernel),
	  .help = "drop the samples in the kernel" },
	{ 'U', "hide_user_symbols", FIELD(report.report.selection.hides_user),
	  .help = "drop the samples in user space" },

	{ 's', "sort", AS_IN_REPORT,
	  .help = "one row for each comm, pid, dso, sym, cpu, srcline... (default: dso,sym)" },
	{ 0, "fields", AS_IN_REPORT,
	  .help = "show these columns: overhead, sample, period or any key" },
	{ 0, "children", AS_IN_REPORT,
	  .help = "with -g, also give each function the time of what it calls (default)" },
	{ 'n', "show-nr-samples", AS_IN_REPORT },
	{ 0, "show-total-period", AS_IN_REPORT },
	{ 'H', "hierarchy", AS_IN_REPORT },
	{ 'w', "column-widths", AS_IN_REPORT },
	{ 0, "comms", AS_IN_REPORT, .help = "keep the samples of threads with these names" },
	{ 0, "dsos", AS_IN_REPORT },
	{ 0, "symbols", AS_IN_REPORT, .help = "keep the samples that hit these functions" },
	{ 0, "percentage", AS_IN_REPORT },
	{ 0, "percent-limit", AS_IN_REPORT, .help = "hide the rows and branches under this share" },
	{ 0, "max-stack", FIELD(top.max_stack), .value_name = "N",
	  .help = "use only the innermost N frames of each stack" },
	{ 0, "ignore-callees", AS_IN_REPORT },
	{ 0, "group-sort-idx", AS_IN_REPORT, .help = "sort by event N of a group, from 0" },
	{ 0, "raw-trace", AS_IN_REPORT },
	{ 0, "switch-on", AS_IN_REPORT },
	{ 0, "switch-off", AS_IN_REPORT },
	{ 0, "show-on-off-events", AS_IN_REPORT },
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
	if (args->report.report.selection.hides_kernel && args->report.report.selection.hides_user)
		return error_new("give one of them", "-K and -U together leave nothing");
	return NULL;
}

struct perch_error *top_args_parse(struct top_args *args, struct invocation *invocation)
{
	struct sampling_options *sampling = &args->record.live.session.sampling;
	struct report_options *report = &args->report.report;

	record_args_begin(&args->record, invocation);
	TRY(command_parse(invocation, args));
	command_set_verbosity(invocation, &args->verbosity);
	TRY(command_misused(invocation, check(args)));
	TRY(command_misused(invocation,
			    code_options_complete(&args->annotator, &args->naming, false)));
	args->top.interval_ns = (uint64_t)(args->delay * NS_PER_SEC);
	args->top.naming = naming_for_symbols(&args->naming);
	args->top.hides_interpreter = args->naming.hides_interpreter;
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
