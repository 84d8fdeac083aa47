/* perch report */
#include "base/text.h"
#include "cli/code_options.h"
#include "cli/interface.h"
#include "cli/records.h"
#include "output/header.h"
#include "output/health.h"
#include "output/thread_counts.h"

struct report_command_args {
	struct input_args input;
	struct naming_args naming;
	struct report_args report;
	struct interface_args interface;
	struct annotator_options annotator;
	bool header, header_only, full_header, stats, dump;
	bool thread_counts, counts_as_list, health, as_json;
};

#define ARGS struct report_command_args

static struct perch_error *set_pretty(void *args, const char *value, UNUSED bool negated)
{
	((ARGS *)args)->counts_as_list = text_equals(value, "raw");
	if (text_equals(value, "raw") || text_equals(value, "normal"))
		return NULL;
	return error_new(NULL, "--pretty is normal or raw, not '%s'", value);
}

/* perf's -M is the disassembler's style, and no metric has the name of one. */
static struct perch_error *set_style_or_metrics(void *context, const char *value,
						UNUSED bool negated)
{
	ARGS *args = context;

	if (!text_equals(value, "att") && !text_equals(value, "intel"))
		return vec_push(&args->report.metrics.texts, value);
	args->annotator.intel_syntax = text_equals(value, "intel");
	return NULL;
}

#define FOR_ANNOTATE REFUSED("it belongs to annotation: see 'perch annotate'")

static const struct option options[] = {
	{ GROUP(input, input_options) },
	{ GROUP(interface, interface_options) },
	{ 'M', NULL, CALL(set_style_or_metrics), .value_name = "WORD",
	  .help = "with att or intel, --disassembler-style; otherwise --metrics" },
	{ GROUP(report, report_options) },
	{ 'T', "threads", FIELD(thread_counts),
	  .help = "also list each thread's counts, from 'record -s'" },
	{ 0, "pretty", CALL(set_pretty), .value_name = "STYLE",
	  .help = "-T's counts as a table (normal, the default) or one to a line (raw)" },
	{ 0, "header", FIELD(header), .help = "first describe the machine and the run" },
	{ 0, "header-only", FIELD(header_only), .help = "print that description alone" },
	{ 'I', "show-info", FIELD(full_header), .help = "put the topology in that description" },
	{ 0, "health", FIELD(health),
	  .help = "only say what is lost, cut or unnamed, why, and what to do" },
	{ 'j', "json", FIELD(as_json), .help = "with --health, say it in JSON" },
	{ 0, "stats", FIELD(stats), .help = "only count the records of each type" },
	{ 'D', "dump-raw-trace", FIELD(dump), .help = "only print every record, bytes and fields" },
	{ 0, "disable-order", FIELD(report.report.is_in_file_order),
	  .help = "take records in the file's order" },
	{ GROUP(naming, naming_options) },
	{ GROUP(annotator, code_options) },
	{ 0, "tasks", REFUSED("use 'perch script --show-task-events'") },
	{ 0, "mmaps", REFUSED("use 'perch script --show-mmap-events'") },
	{ 0, "samples", REFUSED("'perch script' prints single samples") },
	{ 0, "branch-history", REFUSED("-b counts the branches") },
	{ 0, "total-cycles", REFUSED("'-b --sort symbol_from,symbol_to,cycles' shows the cycles") },
	{ 0, "stitch-lbr", REFUSED("record with --call-graph dwarf for whole stacks") },
	{ 0, "itrace", REFUSED("perch does not decode hardware traces; perf does") },
	{ 0, "show-ref-call-graph", REFUSED("--group shows events side by side, with one graph") },
	{ 0, "demangle-kernel", REFUSED("pipe the output through c++filt") },
	{ 'm', "modules", REFUSED("modules are named without it") },
	{ 0, "ignore-vmlinux", REFUSED("give --kallsyms to choose where names come from") },
	{ 0, "addr2line", BUILT_IN },
	{ 0, "addr2line-style", BUILT_IN },
	{ 0, "unwind-style", BUILT_IN },
	{ 0, "objdump", BUILT_IN },
	{ 0, "asm-raw", FOR_ANNOTATE },
	{ 0, "percent-type", FOR_ANNOTATE },
	{},
};

/* In the order in which they are made. */
struct report_run {
	struct report_command_args args;
	struct journal journal;
	struct input input;
	struct report report;
	struct thread_counts thread_counts;
};

static void run_release(struct report_run *run)
{
	thread_counts_release(&run->thread_counts);
	report_release(&run->report);
	input_release(&run->input);
	journal_release(&run->journal);
	report_args_release(&run->args.report);
}

static struct perch_error *print_header(struct report_run *run, struct output *out)
{
	return header_print(out, run->input.recording, run->input.path, run->args.full_header);
}

static struct perch_error *browse(struct report_run *run, struct screen *screen)
{
	journal_begin_health(&run->journal);
	input_warn(&run->input);
	journal_end_health(&run->journal);
	return browser_run(screen, &(struct browser_options){ .report = &run->report,
							      .path = run->input.path,
							      .style = run->args.report.style,
							      .journal = &run->journal,
							      .annotating = run->args.annotator });
}

static void warn_of_unmatched_function(const struct report *report, const struct notes *notes)
{
	const char *part = report->options.function_part;

	if (!part)
		return;
	vec_for_each(site, &report->sites.all)
		if (site_name_has(site, part))
			return;
	note(notes, NOTE_WARNING, "no sampled function has '%s' in its name", part);
}

static struct perch_error *print_report(struct report_run *run, struct output *out)
{
	struct report_command_args *args = &run->args;

	args->report.style.has_header = args->header;
	if (args->header)
		TRY(print_header(run, out));
	TRY(report_print(out, &run->report, &args->report.style));
	if (run->thread_counts.threads.entries.count)
		thread_counts_print(out, &run->thread_counts, args->counts_as_list);
	return output_flush(out);
}

static struct perch_error *show_report(struct report_run *run, struct invocation *invocation)
{
	struct report_command_args *args = &run->args;
	AUTO(screen_release) struct screen *screen = NULL;

	TRY(report_open(&run->report, &args->report, &run->input, &args->naming));
	struct analysis analysis = histogram_analysis(&run->report.histogram);
	struct analysis counts = thread_counts_analysis(&run->thread_counts);

	run->thread_counts.recording = run->input.recording;
	analysis.next = args->thread_counts ? &counts : NULL;
	TRY(input_analyze(&run->input, analysis));
	TRY(report_name(&run->report));
	warn_of_unmatched_function(&run->report, &invocation->notes);
	if (run->report.tables.count)
		TRY(interface_open(&args->interface, invocation, &screen));
	if (screen)
		return browse(run, screen);
	TRY(command_page(invocation));
	struct perch_error *error = print_report(run, &invocation->out);

	if (error && !pager_was_left(&invocation->pager, error))
		return error;
	if (run->report.histogram.sums.has_refused && !run->report.histogram.table.entries.count)
		filter_warn_none_passed(run->report.options.filter, &invocation->notes);
	if (args->thread_counts)
		thread_counts_warn(&run->thread_counts, &invocation->notes);
	input_warn(&run->input);
	return error;
}

static struct perch_error *print_health(struct report_run *run, struct output *out)
{
	AUTO(health_release) struct health health = {};

	TRY(input_start_machine(&run->input, &run->args.naming,
				(struct machine_options){ .callchains = CALLCHAIN_AS_RECORDED }));
	TRY(input_analyze(&run->input, (struct analysis){}));
	TRY(machine_name_frames(run->input.machine, FRAME_SOURCE));
	TRY(health_examine(run->input.machine, &health));
	(run->args.as_json ? health_print_json : health_print)(out, &health);
	return NULL;
}

static struct perch_error *run_report(struct invocation *invocation)
{
	AUTO(run_release) struct report_run run = { .args.report = REPORT_ARGS_DEFAULTS };
	struct report_command_args *args = &run.args;

	TRY(command_parse(invocation, args));
	if (invocation->argv[0] && invocation->argv[1])
		return command_misused(invocation,
				       error_new("give one part of a function's name",
						 "'%s' is one word too many", invocation->argv[1]));
	if (invocation->argv[0])
		args->report.report.function_part = invocation->argv[0];
	if (args->as_json && !args->health)
		return command_misused(
			invocation,
			error_new("'perch export' gives a profile as JSON", "-j is for --health"));
	TRY(command_misused(invocation, code_options_complete(&args->annotator, &args->naming,
							      args->input.force)));
	args->interface.needs_text = args->thread_counts || args->header || args->header_only ||
				     args->stats || args->dump || args->health;
	TRY(interface_choose(&args->interface, invocation, &args->report));
	if (args->interface.wants_browser)
		journal_open(&run.journal, &invocation->notes);
	TRY(input_open(&run.input, invocation, &args->input, args->report.report.is_in_file_order));
	if (args->health)
		return print_health(&run, &invocation->out);
	if (!args->header_only && !args->stats && !args->dump)
		return show_report(&run, invocation);
	TRY(command_page(invocation));
	if (args->header || args->header_only)
		TRY(print_header(&run, &invocation->out));
	if (args->header_only)
		return NULL;
	return records_print(&run.input, &args->naming, args->dump);
}

const struct command report_command = {
	.name = "report",
	.summary = "show where a recording's time went",
	.usage = "[OPTION...] [TEXT]",
	.examples = "perch report --no-children -g none\n"
		    "perch report --sort pid,sym --percent-limit 1\n"
		    "perch report --sort sym -M insn_per_cycle\n",
	.options = options,
	.takes_operands = true,
	.run = run_report,
};
