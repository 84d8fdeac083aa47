#include "cli/report_options.h"

#include <inttypes.h>

#include "base/text.h"
#include "data/same_host.h"

enum {
	WIDEST_COLUMN = 4096,
	MOST_CPUS = 8192
};

#define ARGS struct report_args

static struct perch_error *set_graph(void *context, const char *value, bool negated)
{
	ARGS *args = context;

	if (args->report.graph.style == GRAPH_NONE)
		args->report.graph.style = GRAPH_ABSOLUTE;
	TRY(graph_options_parse(&args->report.graph, negated ? "none" : value));
	args->names_graph = args->report.graph.style != GRAPH_NONE;
	return NULL;
}

static struct perch_error *set_inverted(void *args, UNUSED const char *value, bool negated)
{
	((ARGS *)args)->report.graph.order = negated ? GRAPH_ORDER_UNSET : GRAPH_CALLERS_FIRST;
	return NULL;
}

static struct perch_error *set_percentage(void *args, const char *value, UNUSED bool negated)
{
	bool is_relative = text_equals(value, "relative");

	((ARGS *)args)->report.is_relative = is_relative;
	if (is_relative || text_equals(value, "absolute"))
		return NULL;
	return error_new(NULL, "--percentage is relative or absolute, not '%s'", value);
}

static struct perch_error *set_percent_limit(void *args, const char *value, UNUSED bool negated)
{
	AUTO(memory_release) char *number = NEED(strndup(value, strcspn(value, "%")));
	double *limit = &((ARGS *)args)->style.percent_limit;

	if (text_to_double(number, limit) && *limit >= 0 && *limit <= 100)
		return NULL;
	return error_new(NULL, "--percent-limit needs a number from 0 to 100, not '%s'", value);
}

static struct perch_error *set_separator(void *args, const char *value, UNUSED bool negated)
{
	if (!*value || *value == '.')
		return error_new("a dot stands for the separator inside a name",
				 "-t needs a separator, and not a dot");
	((ARGS *)args)->style.separator = value;
	return NULL;
}

static struct perch_error *set_widths(void *context, const char *value, UNUSED bool negated)
{
	AUTO(memory_release) char *copy = NEED(strdup(value));
	ARGS *args = context;

	args->widths.count = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		uint64_t width;

		if (!text_to_u64(word, &width) || width > WIDEST_COLUMN)
			return error_new(NULL, "-w needs widths from 0 to %d, not '%s'",
					 WIDEST_COLUMN, word);
		TRY(vec_push(&args->widths, width));
	}
	return NULL;
}

static struct perch_error *set_time_quantum(void *args, const char *value, UNUSED bool negated)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "s", NS_PER_SEC }, { "ms", NS_PER_MS }, { "us", NS_PER_US }, { "ns", 1 } };
	size_t length = strspn(value, "0123456789.");
	AUTO(memory_release) char *digits = NEED(strndup(value, length));
	const char *unit = value + length + strspn(value + length, " ");
	double count;

	for (size_t i = 0; i < COUNT_OF(units) && text_to_double(digits, &count); i++) {
		double ns = count * units[i].ns;

		if (text_equals(*unit ? unit : "ns", units[i].name) && ns >= 1 && ns < 0x1p63) {
			((ARGS *)args)->report.keys.time_quantum_ns = (uint64_t)(ns + 0.5);
			return NULL;
		}
	}
	return error_new("give a number and s, ms, us or ns", "--time-quantum cannot be '%s'",
			 value);
}

static struct perch_error *set_colour(void *context, const char *value, bool negated)
{
	ARGS *args = context;
	const char *when = negated ? "never" : value;

	args->style.in_colour = text_equals(when, "always");
	args->names_colour = args->style.in_colour || text_equals(when, "never");
	if (args->names_colour || text_equals(when, "auto"))
		return NULL;
	return error_new(NULL, "--stdio-color is always, never or auto, not '%s'", when);
}

const struct option report_table_options[] = {
	{ 0, "percent-limit", CALL(set_percent_limit), .value_name = "PERCENT",
	  .help = "hide what is under this share of the recording" },
	{ 0, "group", FIELD(group), .help = "show events side by side (the default for a group)" },
	{ 0, "skip-empty", FIELD(skips_empty),
	  .help = "leave out the events that have no samples (default)" },
	{ 0, "stdio-color", CALL(set_colour), .value_name = "WHEN", .implied = "always",
	  .takes_next = true, .help = "colour large shares: always, never or auto (default)" },
	{},
};

const struct option report_options[] = {
	{ 's', "sort", FIELD(report.columns.sort), .value_name = "KEY,...",
	  .help = "one row for each comm, pid, tgid, dso, sym, cpu, srcline, time... "
		  "(default comm,dso,sym)" },
	{ 'F', "fields", FIELD(report.columns.fields), .value_name = "KEY,...",
	  .help = "show these columns: overhead, overhead_children, sample, period or any key" },
	{ 0, "children", FIELD(children),
	  .help = "also give each function the time of what it calls (default)" },
	{ 'n', "show-nr-samples", FIELD(report.columns.with_samples),
	  .help = "add a column that counts samples" },
	{ 0, "show-total-period", FIELD(report.columns.with_period),
	  .help = "add a column that sums periods" },
	{ 0, "show-cpu-utilization", FIELD(report.columns.with_modes),
	  .help = "add columns for the kernel's and the user's part" },
	{ 0, "metrics", FIELD(metrics), .value_name = "METRIC,...",
	  .help = "add a column for each metric: one of stat's, or NAME=EXPRESSION" },
	{ 'g', "call-graph", CALL(set_graph), .value_name = "WORD,...", .implied = "",
	  .takes_next = true,
	  .help = "graph, fractal, flat, folded or none; THRESHOLD[,LIMIT]; caller or callee; "
		  "function, srcline or address; percent, period or count" },
	{ 'G', "inverted", CALL(set_inverted), .help = "the same as -g caller" },
	{ 0, "inline", FIELD(report.with_inlines),
	  .help = "show inlined functions in stacks (default)" },
	{ 0, "max-stack", FIELD(max_stack), .value_name = "N",
	  .help = "use only the innermost N frames of each stack" },
	{ 0, "ignore-callees", FIELD(report.ignore_callees), .value_name = "REGEX",
	  .help = "count whatever these functions call as their own time" },
	{ 'p', "parent", FIELD(report.parent), .value_name = "REGEX",
	  .help = "add a column for the caller that matches" },
	{ 'x', "exclude-other", FIELD(report.only_with_parent),
	  .help = "keep the samples that have such a caller" },
	{ GROUP(filter, filter_options) },
	{ 0, "socket-filter", FIELD(socket), .value_name = "N",
	  .help = "keep the samples taken on the CPUs of this socket" },
	{ 0, "switch-on", FIELD(report.selection.switch_on), .value_name = "EVENT",
	  .help = "count nothing until a sample of EVENT" },
	{ 0, "switch-off", FIELD(report.selection.switch_off), .value_name = "EVENT",
	  .help = "count nothing after a sample of EVENT, until --switch-on's next" },
	{ 0, "show-on-off-events", FIELD(report.selection.passes_switching_samples),
	  .help = "count the samples that work those switches, too" },
	{ 0, "parallelism", FIELD(report.parallelisms), .value_name = "N,...",
	  .help = "keep the samples taken while this many threads were running" },
	{ 0, "symbol-filter", FIELD(report.function_part), .value_name = "TEXT",
	  .help = "keep the rows whose function has TEXT in its name" },
	{ 'U', "hide-unresolved", FIELD(report.without_nameless),
	  .help = "drop the samples and frames that have no name" },
	{ 0, "percentage", CALL(set_percentage), .value_name = "BASE",
	  .choices = "absolute relative",
	  .help = "shares of all samples (absolute, the default) or of those kept (relative)" },
	{ 'b', "branch-stack", FIELD(branches),
	  .help = "count taken branches (the default if they were recorded)" },
	{ 0, "mem-mode", FIELD(report.by_weight),
	  .help = "weigh memory accesses by their latency, and sort by their source" },
	{ 0, "latency", FIELD(report.columns.latency_first),
	  .help = "sort by the share of wall-clock time, from 'record --switch-events'" },
	{ 0, "raw-trace", FIELD(report.has_raw_fields),
	  .help = "show a tracepoint's fields as they are, not as it prints them" },
	{ .kind = OPTION_GROUP, .group = report_table_options },
	{ 0, "group-sort-idx", FIELD(sort_event), .value_name = "N",
	  .help = "sort by event N of those side by side, from 0" },
	{ 'H', "hierarchy", FIELD(style.is_hierarchy),
	  .help = "nest the rows, one level for each key" },
	{ 't', "field-separator", CALL(set_separator), .value_name = "TEXT",
	  .help = "put TEXT between the columns" },
	{ 'w', "column-widths", CALL(set_widths), .value_name = "WIDTH,...",
	  .help = "fix the columns' widths; 0 leaves one as it is" },
	{ 0, "time-quantum", CALL(set_time_quantum), .value_name = "TIME",
	  .help = "the length of a row of --sort time (default 100ms)" },
	{ 0, "ns", FIELD(report.keys.shows_nanoseconds), .help = "show times to the nanosecond" },
	{ 0, "full-source-path", FIELD(report.keys.shows_source_paths),
	  .help = "show source files with their folders" },
	{},
};

static bool holds_branches(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			return features_has(&recording->features, FEATURE_BRANCH_STACK);
	return false;
}

/* A socket stands for its CPUs. */
static struct perch_error *choose_samples(struct report_args *args,
					  const struct recording *recording)
{
	AUTO(output_release) struct output cpus = output_to(OUTPUT_TO_MEMORY);
	struct filter_args filter = args->filter;

	if (args->socket >= 0) {
		if (filter.cpus)
			return error_new("give one of them",
					 "--socket-filter and -C both choose CPUs");
		for (int32_t cpu = 0; cpu < MOST_CPUS; cpu++)
			if (features_socket_of_cpu(&recording->features, cpu) == args->socket)
				output_printf(&cpus, cpus.size ? ",%d" : "%d", cpu);
		if (!cpus.size)
			return error_new("'--header-only -I' shows its topology",
					 "the recording has no socket %" PRId64, args->socket);
		output_char(&cpus, '\0');
		TRY(output_flush(&cpus));
		filter.cpus = cpus.data;
	}
	if (filter_args_choose(&filter))
		args->report.filter = &args->chosen_samples;
	return filter_init(&args->chosen_samples, &filter, recording);
}

static void complete_style(struct report_args *args, const struct invocation *invocation)
{
	struct report_style *style = &args->style;

	style->widths = args->widths.items;
	style->width_count = args->widths.count;
	style->time_range = args->filter.times;
	style->is_bare = !notes_want(&invocation->notes, NOTE_INFO);
	if (!args->names_colour)
		style->in_colour = command_may_colour(invocation);
}

struct perch_error *report_args_complete(struct report_args *args, struct invocation *invocation,
					 const struct recording *recording)
{
	struct report_options *options = &args->report;

	complete_style(args, invocation);
	options->notes = &invocation->notes;
	options->keys.shows_dso_paths = notes_want(options->notes, NOTE_DETAIL);
	options->columns.with_children =
		args->children.given ? args->children.on : !args->style.is_hierarchy;
	options->by_branch = args->branches.given
				     ? args->branches.on
				     : !options->by_weight && holds_branches(recording);
	if (args->group.given)
		options->grouping = args->group.on ? GROUPS_FORCED : GROUPS_APART;
	options->sort_event = args->sort_event;
	options->keeps_empty_events = !args->skips_empty;
	if (args->style.percent_limit && !options->graph.has_threshold) {
		options->graph.threshold = args->style.percent_limit;
		options->graph.has_threshold = true;
	}
	if (args->metrics.texts.count)
		TRY(host_differs(&recording->features, &args->chosen_metrics.is_foreign));
	vec_for_each(text, &args->metrics.texts)
		TRY(metric_list_parse(&args->chosen_metrics, *text));
	options->metrics = &args->chosen_metrics;
	return choose_samples(args, recording);
}

void report_args_name_events(const struct report_args *args, struct naming_args *naming)
{
	naming_take_event(naming, args->report.selection.switch_on);
	naming_take_event(naming, args->report.selection.switch_off);
	vec_for_each(metric, &args->chosen_metrics.metrics)
		for (size_t i = 0; i < metric->operand_count; i++)
			naming_take_event(naming, metric->operands[i]);
}

struct perch_error *report_open(struct report *report, struct report_args *args,
				struct input *input, const struct naming_args *naming)
{
	struct invocation *invocation = input->invocation;

	TRY(filter_find_times(&args->filter, input));
	TRY(command_misused(invocation, report_args_complete(args, invocation, input->recording)));
	TRY(command_misused(invocation, report_plan(report, &args->report, input->recording)));
	if (args->names_graph && !report->with_trees)
		note(&invocation->notes, NOTE_WARNING, "there is no call graph to show; %s",
		     args->report.by_branch ? "add --no-branch-stack" : "record with -g");
	struct machine_options options = report_machine_options(report);
	struct naming_args own_naming = *naming;

	options.max_stack = args->max_stack;
	report_args_name_events(args, &own_naming);
	input->selection.options = report_selection_options(report);
	TRY(input_start_machine(input, &own_naming, options));
	return command_misused(invocation, report_start(report, input->machine, &input->selection));
}

void report_args_release(struct report_args *args)
{
	vec_release(&args->metrics.texts);
	vec_release(&args->widths);
	filter_release(&args->chosen_samples);
	metric_list_release(&args->chosen_metrics);
}
