/* perch diff */
#include <inttypes.h>

#include "base/text.h"
#include "cli/report_options.h"
#include "output/diff_text.h"

struct diff_args {
	struct input_args input;
	struct naming_args naming;
	struct report_args report; /* each recording gets a copy */
	struct diff_style style;
};

#define ARGS struct diff_args

static struct perch_error *set_method(void *args, const char *value, UNUSED bool negated)
{
	return diff_rule_parse(&((ARGS *)args)->style.rule, value);
}

#define FOR_BRANCHES REFUSED("compare branches with 'perch report -b' on each recording")

static const struct option options[] = {
	{ 'c', "compute", CALL(set_method), .value_name = "METHOD",
	  .choices = "delta-abs delta ratio",
	  .help = "compare and sort by delta-abs (default), delta, ratio or wdiff:W1,W2" },
	{ 'b', "baseline-only", FIELD(style.rule.only_in_both),
	  .help = "leave out the rows that appeared or vanished" },
	{ 'p', "period", FIELD(style.with_periods), .help = "add columns that sum periods" },
	{ 'F', "formula", FIELD(style.with_formula), .help = "add a column with -c's arithmetic" },
	{ 0, "changes", FIELD(style.with_changes),
	  .help = "add columns for the change in count and for noise (default)" },
	{ 's', "sort", BORROW(report, report_options),
	  .help = "match rows by these keys of report's (default dso,sym)" },
	{ 'o', "order", FIELD(style.rule.order), .value_name = "N",
	  .help = "sort by recording N's change (default 1); 0 sorts by the baseline" },
	{ 't', "field-separator", BORROW(report, report_options) },
	{ 0, "percentage", BORROW(report, report_options) },
	{ 'C', "comms", BORROW(report, report_options),
	  .help = "keep the samples of threads with these names" },
	{ 0, "time", BORROW(report, report_options),
	  .help = "keep a share of each (10%/2), or START,END of each in turn, with ':' between" },
	{ GROUP(report.filter, filter_options) },
	{ 'f', "force", BORROW(input, input_options),
	  .help = "read files that belong to another user" },
	{ GROUP(input.verbosity, verbosity_options) },
	{ GROUP(naming, naming_options) },
	{ 'D', "dump-raw-trace", REFUSED("use 'perch report -D' on each recording") },
	{ 'm', "modules", REFUSED("modules are named without it") },
	{ 0, "stream", FOR_BRANCHES },
	{ 0, "cycles-hist", FOR_BRANCHES },
	{},
};

/* What one side's report stands on. */
struct diff_input {
	struct report_args args;
	struct input input;
};

struct diff_run {
	struct diff_args args;
	VEC(struct diff_side) sides;
	VEC(struct diff_input) sources;
	diff_tables tables;
	struct arena arena;
};

static void run_release(struct diff_run *run)
{
	diff_tables_release(&run->tables);
	vec_for_each(side, &run->sides)
		diff_side_release(side);
	vec_for_each(source, &run->sources) {
		input_release(&source->input);
		report_args_release(&source->args);
	}
	vec_release(&run->sides);
	vec_release(&run->sources);
	arena_release(&run->arena);
}

/* Options may follow the recordings. */
static struct perch_error *parse(struct diff_run *run, struct invocation *invocation)
{
	static const char *const usual[] = { "perf.data.old", "perf.data" };

	TRY(command_parse(invocation, &run->args));
	for (char **path = invocation->argv; *path; path++)
		TRY(vec_push(&run->sides, (struct diff_side){ .path = *path }));
	if (run->sides.count < COUNT_OF(usual)) {
		const char *given = run->sides.count ? run->sides.items[0].path : NULL;

		TRY(vec_resize(&run->sides, COUNT_OF(usual)));
		run->sides.items[0].path = usual[0];
		run->sides.items[1].path = given ?: usual[1];
	}
	return vec_resize(&run->sources, run->sides.count);
}

static struct perch_error *check_args(const struct diff_run *run)
{
	const char *times = run->args.report.filter.times;
	size_t colons = 0;

	if (run->args.style.rule.order >= run->sides.count)
		return error_new(NULL, "-o needs a recording's number from 0 to %zu, not %" PRIu64,
				 run->sides.count - 1, run->args.style.rule.order);
	for (; times && *times; times++)
		colons += *times == ':';
	if (colons >= run->sides.count)
		return error_new(NULL, "--time has more ranges than there are recordings");
	return NULL;
}

/* Shares apply to every recording. Of times, each has its own; with none, it is read whole. */
static struct perch_error *choose_times(struct diff_run *run, size_t number, const char **times)
{
	const char *own = *times;

	if (!own || (strchr(own, '%') && !strchr(own, ':')))
		return NULL;
	for (; own && number; number--)
		own = strchr(own, ':') ? strchr(own, ':') + 1 : NULL;
	size_t length = own ? strcspn(own, ":") : 0;

	*times = length ? NEED(arena_strndup(&run->arena, own, length)) : NULL;
	return NULL;
}

static struct perch_error *check_keys(const struct report *report)
{
	vec_for_each(column, &report->columns.shown) {
		const struct figure *figure = column->figure;

		if (column->key && column->key->is_summed)
			return error_new("'local_' before it gives a row for each value",
					 "rows cannot be matched by '%s'", column->key->name);
		if (figure && figure->kind != FIGURE_LATENCY_SHARE &&
		    !text_equals(figure->name, "overhead"))
			return error_new("-c and -o choose the order",
					 "rows cannot be matched by '%s'", figure->name);
	}
	return report->columns.keys.count ? NULL : error_new(NULL, "--sort names no key");
}

static struct perch_error *read_side(struct diff_run *run, struct invocation *invocation,
				     size_t number)
{
	struct diff_side *side = &run->sides.items[number];
	struct diff_input *source = &run->sources.items[number];

	source->args = run->args.report;
	run->args.input.path = side->path;
	TRY(choose_times(run, number, &source->args.filter.times));
	TRY(input_open(&source->input, invocation, &run->args.input, false));
	TRY(report_open(&side->report, &source->args, &source->input, &run->args.naming));
	TRY(command_misused(invocation, check_keys(&side->report)));
	TRY(input_analyze(&source->input, diff_analysis(side)));
	return report_name(&side->report);
}

struct named_notes {
	struct notes plain;
	const char *path;
};

static void show_named(void *context, enum note_level level, const char *text)
{
	const struct named_notes *named = context;

	note(&named->plain, level, "%s: %s", named->path, text);
}

/* Each warning says which recording it is about. */
static void warn(const struct diff_run *run, struct notes *notes)
{
	struct named_notes named = { .plain = *notes };

	*notes = (struct notes){ .verbosity = notes->verbosity,
				 .show = show_named,
				 .context = &named };
	vec_for_each(source, &run->sources) {
		named.path = source->input.path;
		input_warn(&source->input);
	}
	*notes = named.plain;
}

static struct perch_error *print_tables(struct diff_run *run, struct invocation *invocation)
{
	struct diff_style *style = &run->args.style;

	style->separator = run->args.report.style.separator;
	style->is_bare = run->args.input.verbosity.quiet;
	style->lists_files = run->sides.count > 2 || run->args.input.verbosity.verbose.count;
	style->in_colour = command_may_colour(invocation);
	vec_for_each(table, &run->tables) {
		if (table != run->tables.items)
			output_char(&invocation->out, '\n');
		diff_arrange(table, &style->rule);
		TRY(diff_print(&invocation->out, table, run->sides.items, style));
	}
	return output_flush(&invocation->out);
}

static struct perch_error *run_diff(struct invocation *invocation)
{
	AUTO(run_release)
	struct diff_run run = {
		.args = { .report = REPORT_ARGS_DEFAULTS,
			  .style = { .rule.order = 1, .with_changes = true } },
	};
	struct report_args *report = &run.args.report;

	report->children = report->branches = report->group = (struct toggle){ .given = true };
	report->skips_empty = report->report.with_inlines = false;
	report->filter.takes_copies = true;
	report->report.graph.style = GRAPH_NONE;
	report->report.columns.default_sort = "dso,symbol";
	TRY(parse(&run, invocation));
	TRY(command_misused(invocation, check_args(&run)));
	for (size_t i = 0; i < run.sides.count; i++)
		TRY(read_side(&run, invocation, i));
	TRY(command_page(invocation));
	TRY(diff_tables_build(&run.tables, run.sides.items, run.sides.count, &invocation->notes));
	TRY(print_tables(&run, invocation));
	warn(&run, &invocation->notes);
	if (!run.tables.count)
		return error_new("record the same event in each, and check any filter",
				 "there are no samples of a common event to compare");
	return NULL;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare recordings, function by function",
	.usage = "[OPTION...] [[BASELINE] RECORDING...]",
	.examples = "perch diff before.data after.data\n"
		    "perch diff -c ratio -s sym v1.data v2.data v3.data\n"
		    "perch diff                 # perf.data.old and perf.data\n",
	.options = options,
	.takes_operands = true,
	.run = run_diff,
};
