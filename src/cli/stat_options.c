/* The options of stat, and which of them go together. */
#include "cli/stat_options.h"

#include "base/text.h"
#include "cli/record_options.h"

const struct display_args display_defaults = { .style.big_numbers = true, .log_fd = -1 };

#define ARGS struct display_args
static struct perch_error *set_mode(ARGS *args, enum bucket_scope scope, bool negated)
{
	if (negated && args->sums.mode.scope != scope)
		return NULL;
	if (!negated && args->sums.mode.scope != SCOPE_GLOBAL && args->sums.mode.scope != scope)
		return error_new("choose one", "counts cannot be summed both by %s and by %s",
				 scope_name(args->sums.mode.scope), scope_name(scope));
	args->sums.mode.scope = negated ? SCOPE_GLOBAL : scope;
	args->has_mode = true;
	return NULL;
}

#define MODE_SETTER(name, scope) \
	static struct perch_error *name(void *args, const char *value UNUSED, bool negated) \
	{ \
		return set_mode(args, scope, negated); \
	}
MODE_SETTER(by_cpu, SCOPE_CPU)
MODE_SETTER(by_core, SCOPE_CORE)
MODE_SETTER(by_cluster, SCOPE_CLUSTER)
MODE_SETTER(by_die, SCOPE_DIE)
MODE_SETTER(by_socket, SCOPE_SOCKET)
MODE_SETTER(by_node, SCOPE_NODE)
MODE_SETTER(by_thread, SCOPE_THREAD)

static struct perch_error *by_cache(void *args, const char *value, bool negated)
{
	uint64_t level = 0;

	if (value && !text_equals(value, "LLC") &&
	    ((*value != 'L' && *value != 'l') || !text_to_u64(value + 1, &level) || !level ||
	     level >= CACHE_LEVEL_LIMIT))
		return error_new("write it like --per-cache=L2", "'%s' is no level of cache",
				 value);
	((ARGS *)args)->sums.mode.cache_level = (int)level;
	return set_mode(args, SCOPE_CACHE, negated);
}

static const struct option display_options[] = {
	{ 'M', "metrics", FIELD(metrics), .value_name = "LIST",
	  .help = "show these metrics, groups of metrics, or NAME=EXPRESSION" },
	{ 0, "metric-only", FIELD(style.metric_only), .help = "show the metrics and no counts" },
	{ 'A', "no-aggr", CALL(by_cpu), .help = "show each CPU and each PMU apart" },
	{ 0, "per-thread", CALL(by_thread), .help = "sum by thread, with -p, -t or -a" },
	{ 0, "per-core", CALL(by_core), .help = "sum by core" },
	{ 0, "per-cache", CALL(by_cache), .value_name = "LEVEL", .implied = "LLC",
	  .help = "sum by the CPUs that share a cache: L1, L2... or the last" },
	{ 0, "per-cluster", CALL(by_cluster), .help = "sum by cluster" },
	{ 0, "per-die", CALL(by_die), .help = "sum by die" },
	{ 0, "per-socket", CALL(by_socket), .help = "sum by socket" },
	{ 0, "per-node", CALL(by_node), .help = "sum by NUMA node" },
	{ 0, "no-merge", FIELD(sums.no_merge),
	  .help = "show each PMU apart; with -a or -C, the same as -A" },
	{ 0, "percore-show-thread", FIELD(sums.core_for_threads),
	  .help = "with -A, show a percore event's sum on each CPU of the core" },
	{ 0, "scale", FIELD(scale),
	  .help = "make up for the time that a counter was multiplexed out (default)" },
	{ 0, "hide-zero-events", FIELD(style.hide_zero),
	  .help = "leave out the counts that are 0" },
	{ 0, "summary", FIELD(summary), .help = "end the intervals with their total" },
	{ 0, "no-csv-summary", FIELD(style.no_csv_summary),
	  .help = "with -x, do not start that total's lines with 'summary'" },
	{ 0, "interval-clear", FIELD(style.interval_clear),
	  .help = "clear the screen before each interval" },
	{ 'x', "field-separator", FIELD(style.separator), .value_name = "TEXT",
	  .help = "print CSV, with TEXT between the fields" },
	{ 'j', "json-output", FIELD(json), .help = "print a JSON object on each line" },
	{ 'B', "big-num", FIELD(style.big_numbers),
	  .help = "group the digits of text as the locale does (default)" },
	{ 'o', "output", FIELD(path), .value_name = "FILE",
	  .help = "print to FILE, not standard error; after 'record', the recording's name" },
	{ 0, "append", FIELD(append), .help = "add to that file" },
	{ 0, "log-fd", FIELD(log_fd), .value_name = "N", .help = "print to descriptor N" },
	{},
};
#undef ARGS

#define ARGS struct stat_args
static struct perch_error *set_repeat(void *args, const char *value, bool negated UNUSED)
{
	int64_t *repeat = &((ARGS *)args)->repeat;

	if (text_to_i64(value, repeat) && *repeat >= 0)
		return NULL;
	return error_new(NULL, "-r needs a whole number from 0 up, not '%s'", value);
}

#define NO_BPF "perch does not count with BPF; count with -p, -G or --for-each-cgroup"
#define NO_TPEBS "sample the event's latency with 'perch record -W'"

const struct option stat_options[] = {
	{ 'e', "event", CALL_ON(events, option_add_events), .value_name = "EVENT,...",
	  .help = "count these events; 'perch list' shows them" },
	{ 0, "filter", CALL_ON(events, option_set_filter), .value_name = "TEST",
	  .help = "count only the hits of the last -e's tracepoints that pass TEST" },
	{ 'd', "detailed", FIELD(detail),
	  .help = "add data cache events; twice, instruction cache and TLB; thrice, prefetch" },
	{ 'n', "null", FIELD(plan.no_defaults), .help = "count no default events: only time it" },
	{ 0, "all-user", FIELD(plan.all_user), .help = "count in user space only" },
	{ 0, "all-kernel", FIELD(plan.all_kernel), .help = "count in the kernel only" },
	{ 0, "cputype", FIELD(plan.only_pmu), .value_name = "KIND",
	  .help = "on a hybrid CPU, count only on this kind of core" },
	{ 0, "pmu-filter", FIELD(plan.only_pmu), .value_name = "PMU",
	  .help = "where a name fits several PMUs, count only on this one" },
	{ 0, "hybrid-merge", FIELD(display.sums.hybrid_merge),
	  .help = "sum an event over the kinds of core" },

	{ 'p', "pid", FIELD(session.target.pids), .value_name = "LIST",
	  .help = "count these processes" },
	{ 0, "descendants", FIELD(descendants),
	  .help = "with -p, also count the processes that those have started already" },
	{ 't', "tid", FIELD(session.target.tids), .value_name = "LIST",
	  .help = "count these threads" },
	{ 'a', "all-cpus", FIELD(session.target.all_cpus),
	  .help = "count everything, on every CPU" },
	{ 'C', "cpu", FIELD(session.target.cpus), .value_name = "LIST",
	  .help = "count everything on these CPUs" },
	{ 'G', "cgroup", CALL_ON(events, option_set_cgroups), .value_name = "LIST",
	  .help = "count the events so far in this cgroup, or each in its own" },
	{ 0, "for-each-cgroup", FIELD(plan.cgroups), .value_name = "LIST",
	  .help = "count every event in each cgroup that is named or matched" },
	{ 'i', "no-inherit", FIELD(plan.no_inherit),
	  .help = "leave out new threads and child processes" },

	{ 'D', "delay", FIELD(session.delay_ms), .value_name = "MS",
	  .help = "start counting after MS; with -1, when --control says so" },
	{ 0, "timeout", FIELD(session.timeout_ms), .value_name = "MS",
	  .help = "stop after MS, and end the command" },
	{ 'I', "interval-print", FIELD(session.interval_ms), .value_name = "MS",
	  .help = "show what was counted in every MS" },
	{ 0, "interval-count", FIELD(session.interval_count), .value_name = "N",
	  .help = "stop after N intervals" },
	{ 0, "control", FIELD(control), .value_name = "WHERE",
	  .help = "obey enable, disable and stop from fd:N[,ACK] or fifo:PATH[,ACK]" },
	{ 'r', "repeat", CALL(set_repeat), .value_name = "N",
	  .help = "run N times and show the mean and its error; 0 for ever" },
	{ 0, "table", FIELD(table), .help = "with -r, list each run's time" },
	{ 0, "pre", FIELD(session.pre), .value_name = "COMMAND",
	  .help = "run COMMAND, uncounted, before each run" },
	{ 0, "post", FIELD(session.post), .value_name = "COMMAND", .help = "and this after each" },
	{ 'S', "sync", FIELD(session.sync), .help = "write dirty pages to disk before each run" },
	{ 0, "compare", FIELD(compare),
	  .help = "run each argument as a command, in turn, and show how they differ" },
	{ 0, "fail-above", FIELD(gates), .value_name = "EVENT=PERCENT",
	  .help = "with --compare, pass only if EVENT, wall-time or peak-memory surely rises "
		  "no more; exit with 2 if the runs cannot tell" },

	{ GROUP(display, display_options) },
	{ 0, "metric-no-group", FIELD(plan.metric_no_group),
	  .help = "do not make a group of each metric's events" },
	{ 0, "metric-no-merge", FIELD(plan.metric_no_merge),
	  .help = "do not let metrics share events" },
	{ 0, "metric-no-threshold", NO_EFFECT("no event is ever added for a threshold") },
	{ 0, "affinity", NO_EFFECT("perch stays on its own CPU") },
	{ 'q', "quiet", FIELD(verbosity.quiet), .help = "print no counts, as when recording them" },
	{ 'v', "verbose", FIELD(verbosity.verbose),
	  .help = "show raw readings and why an event is unsupported; twice, each attr" },

	{ 'T', "transaction", REFUSED("use -M transaction, with the vendor's tables") },
	{ 0, "topdown", REFUSED("use -M TopdownL1, with the vendor's tables") },
	{ 0, "td-level", REFUSED("use -M TopdownL2 and so on, with the vendor's tables") },
	{ 0, "smi-cost", REFUSED("use -a -e msr/smi/,msr/aperf/,cycles") },
	{ 0, "iostat", REFUSED("count the uncore_iio events with -a -e") },
	{ 0, "record-tpebs", REFUSED(NO_TPEBS) },
	{ 0, "tpebs-mode", REFUSED(NO_TPEBS) },
	{ 'b', "bpf-prog", REFUSED(NO_BPF) },
	{ 0, "bpf-counters", REFUSED(NO_BPF) },
	{ 0, "bpf-attr-map", REFUSED(NO_BPF) },
	{ 0, "pfm-events", REFUSED("-e takes libpfm4's names") },
	{ 'g', "group", REFUSED("write the group as -e '{A,B}'") },
	{},
};

const struct option stat_report_options[] = {
	{ GROUP(input, input_options) },
	{ GROUP(display, display_options) },
	{},
};

struct perch_error *display_args_check(struct display_args *args)
{
	struct counts_style *style = &args->style;

	if (args->json && style->separator)
		return error_new("choose one", "-x and -j exclude each other");
	if (args->path && args->log_fd >= 0)
		return error_new("choose one", "-o and --log-fd exclude each other");
	if (style->separator && !*style->separator)
		return error_new("write it like -x,", "the field separator is empty");
	if (style->separator && text_equals(style->separator, "\\t"))
		style->separator = "\t";
	style->format = args->json ? COUNTS_JSON : style->separator ? COUNTS_CSV : COUNTS_TEXT;
	args->sums.no_scale = args->scale.given && !args->scale.on;
	args->sums.no_merge |= args->sums.mode.scope == SCOPE_CPU;
	return NULL;
}

static bool only_counts_cpus(const struct event_list *list)
{
	bool any = false;

	vec_for_each(event, &list->events) {
		if (!event->tool && !event->is_cpu_wide)
			return false;
		any |= event->is_cpu_wide;
	}
	return any;
}

static struct perch_error *check_target(struct stat_args *args, const struct notes *notes)
{
	struct target_options *target = &args->session.target;
	struct sums_options *sums = &args->display.sums;
	bool has_tasks = target->pids || target->tids;

	if (has_tasks && (target->all_cpus || target->cpus))
		note(notes, NOTE_WARNING, "-p and -t win over -a and -C");
	if (has_tasks)
		*target = (struct target_options){ .pids = target->pids, .tids = target->tids };
	else if (!args->session.command || only_counts_cpus(&args->events))
		target->all_cpus = true;
	bool has_cpus = target->all_cpus || target->cpus;

	if (args->descendants.on && !target->pids)
		return error_new("add -p", "--descendants is for processes that run already");
	if (target->pids)
		target->descendants = !args->descendants.given ? DESCENDANTS_MENTIONED
				      : args->descendants.on   ? DESCENDANTS_MEASURED
							       : DESCENDANTS_IGNORED;
	if (has_cpus && sums->no_merge && sums->mode.scope == SCOPE_GLOBAL)
		sums->mode.scope = SCOPE_CPU;
	args->session.each_thread = sums->mode.scope == SCOPE_THREAD;
	args->plan.is_cpu_wide = has_cpus && !args->session.each_thread;
	if (args->session.each_thread && (target->cpus || !(has_tasks || has_cpus)))
		return error_new("use it with -p, -t or -a alone",
				 "--per-thread needs threads that exist");
	if (!args->session.each_thread && sums->mode.scope != SCOPE_GLOBAL && !has_cpus)
		return error_new("add -a or -C", "counts for each %s need whole CPUs to be counted",
				 scope_name(sums->mode.scope));
	return NULL;
}

static struct perch_error *check_comparison(const struct stat_args *args)
{
	const struct count_options *session = &args->session;
	const struct display_args *display = &args->display;
	const struct {
		bool is_given;
		const char *flag;
	} clashes[] = {
		{ session->target.pids || session->target.tids, "-p or -t" },
		{ display->sums.mode.scope != SCOPE_GLOBAL, "-A or a --per- mode" },
		{ session->interval_ms, "-I" },
		{ session->delay_ms || args->control, "-D or --control" },
		{ display->metrics.texts.count || display->style.metric_only, "metrics" },
		{ display->style.separator, "-x" },
		{ args->table, "--table" },
	};

	for (size_t i = 0; i < COUNT_OF(clashes); i++)
		if (clashes[i].is_given)
			return error_new(NULL, "--compare does not work with %s", clashes[i].flag);
	if (!session->command || !session->command[1])
		return error_new("write it like --compare './old input' './new input'",
				 "--compare needs two or more commands");
	if (args->repeat == 0 || args->repeat == 1)
		return error_new(NULL,
				 "--compare needs two or more runs to tell a change from noise");
	return NULL;
}

struct perch_error *stat_args_check(struct stat_args *args, const struct notes *notes)
{
	const struct count_options *session = &args->session;

	TRY(display_args_check(&args->display));
	TRY(check_target(args, notes));
	if (MAX(session->interval_ms, session->timeout_ms) > INT32_MAX ||
	    session->delay_ms > INT32_MAX)
		return error_new(NULL, "a time is longer than the limit of %d ms", INT32_MAX);
	if (session->delay_ms < -1)
		return error_new(NULL, "-D needs a time from 0 up, or -1");
	if (session->interval_count && !session->interval_ms)
		return error_new("add -I", "--interval-count needs intervals");
	if (args->plan.all_user && args->plan.all_kernel)
		return error_new("choose one", "--all-user and --all-kernel exclude each other");
	if (args->compare)
		return check_comparison(args);
	if (args->gates.texts.count)
		return error_new("add --compare", "--fail-above needs something to compare");
	if (args->table && (args->repeat < 2 || args->display.style.format != COUNTS_TEXT))
		return error_new("give -r 2 or more, and neither -x nor -j",
				 "--table lists repeated runs, as text");
	return NULL;
}

void stat_args_release(struct stat_args *args)
{
	event_list_release(&args->events);
	vec_release(&args->display.metrics.texts);
	vec_release(&args->gates.texts);
}
