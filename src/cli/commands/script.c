/* perch script */
#include "output/script/script.h"
#include "base/text.h"
#include "cli/filter_options.h"
#include "cli/input.h"
#include "cli/records.h"
#include "output/header.h"
#include "output/script/counts.h"

struct script_args {
	struct input_args input;
	struct naming_args naming;
	struct filter_args filter;
	struct selection_options selection;
	struct script_options view;
	uint64_t max_stack;
	const char *last_symbols;
	bool header, header_only, full_header, dump, dump_unsorted, per_event_files;
};

#define ARGS struct script_args

static struct perch_error *choose_fields(void *args, const char *value, bool negated UNUSED)
{
	return field_choices_parse(&((ARGS *)args)->view.fields, value);
}

/* For a flag that asks for what always happens. */
static struct perch_error *keep_default(void *args UNUSED, const char *value UNUSED, bool negated)
{
	return negated ? error_new("-D shows each record by itself",
				   "--no-merge-callchains is not supported")
		       : NULL;
}

#define LIST_FIELD(id, name, ...) " " name
#define NO_SCRIPTS REFUSED("pipe the output of 'perch script' into your program")
#define NO_TRACES REFUSED("perch decodes no hardware trace; -F +brstack shows sampled branches")
#define NO_GUESTS REFUSED("record inside the guest")

static const struct option refused_options[] = {
	{ 'a', "all-cpus", REFUSED("use 'perch record -a', then 'perch script'") },
	{ 'd', "debug-mode", REFUSED("losses and disorder are always reported") },
	{ 'g', "gen-script", NO_SCRIPTS },
	{ 'l', "list", NO_SCRIPTS },
	{ 's', "script", NO_SCRIPTS },
	{ 0, "dlfilter", NO_SCRIPTS },
	{ 0, "dlarg", NO_SCRIPTS },
	{ 0, "list-dlfilters", NO_SCRIPTS },
	{ 0, "itrace", NO_TRACES, .value_name = "OPTIONS" },
	{ 0, "call-trace", NO_TRACES },
	{ 0, "call-ret-trace", NO_TRACES },
	{ 0, "insn-trace", NO_TRACES },
	{ 0, "graph-function", NO_TRACES },
	{ 0, "max-blocks", NO_TRACES },
	{ 0, "xed", NO_TRACES },
	{ 0, "guest-code", NO_GUESTS },
	{ 0, "guestkallsyms", NO_GUESTS },
	{ 0, "guestmodules", NO_GUESTS },
	{ 0, "guestmount", NO_GUESTS },
	{ 0, "guestvmlinux", NO_GUESTS },
	{ 0, "stitch-lbr", REFUSED("record with --call-graph dwarf for deep stacks") },
	{ 0, "addr2line", REFUSED("perch reads source lines itself, so leave it out") },
	{ 0, "unwind-style", REFUSED("perch has one unwinder, so leave it out") },
	{ 0, "demangle-kernel", REFUSED("pipe the output through c++filt") },
	{},
};

static const struct option script_options[] = {
	{ .kind = OPTION_GROUP, .group = refused_options },
	{ GROUP(input, input_options) },
	{ 'F', "fields", CALL(choose_fields), .value_name = "[KIND:]FIELD,...",
	  .help = "show these fields; +FIELD adds one and -FIELD drops one. KIND is hw, sw, trace, "
		  "raw or break. FIELD is one of:" SCRIPT_FIELDS(LIST_FIELD) },
	{ 0, "ns", FIELD(view.heading.nanoseconds), .help = "show times to the nanosecond" },
	{ 0, "reltime", FIELD(view.heading.since_first),
	  .help = "count times from the first line" },
	{ 0, "deltatime", FIELD(view.heading.since_previous),
	  .help = "count each time from the line before" },
	{ 'L', "Latency", FIELD(view.heading.narrow), .help = "narrow the name and CPU columns" },
	{ 'G', "hide-call-graph", FIELD(view.without_stacks),
	  .help = "show only the sampled address, on the sample's line" },
	{ 0, "max-stack", FIELD(max_stack), .value_name = "N",
	  .help = "show at most N frames of a stack, not counting inlined ones" },
	{ 0, "stop-bt", FIELD(last_symbols), .value_name = "NAME,...",
	  .help = "end a stack at any of these functions" },
	{ 0, "no-inline", FIELD(view.frames.without_inlines),
	  .help = "leave out inlined functions, which --inline, the default, shows" },
	{ 0, "full-source-path", FIELD(view.frames.full_source_paths),
	  .help = "keep the folders in the field srcline" },
	{ 0, "show-kernel-path", FIELD(view.frames.module_paths),
	  .help = "name the kernel and its modules by their files" },
	{ GROUP(filter, filter_options) },
	{ 0, "switch-on", FIELD(selection.switch_on), .value_name = "EVENT",
	  .help = "show nothing until a sample of EVENT" },
	{ 0, "switch-off", FIELD(selection.switch_off), .value_name = "EVENT",
	  .help = "show nothing after a sample of EVENT, until --switch-on's next" },
	{ 0, "show-on-off-events", FIELD(selection.passes_switching_samples),
	  .help = "show the samples that switch the output, too" },
	{ 0, "show-task-events", FIELD(view.shown.task), .help = "show forks, renames and exits" },
	{ 0, "show-mmap-events", FIELD(view.shown.mmap), .help = "show mappings" },
	{ 0, "show-switch-events", FIELD(view.shown.context_switch),
	  .help = "show context switches" },
	{ 0, "show-lost-events", FIELD(view.shown.lost), .help = "show where a buffer overflowed" },
	{ 0, "show-namespace-events", FIELD(view.shown.namespaces),
	  .help = "show the namespaces of threads" },
	{ 0, "show-cgroup-events", FIELD(view.shown.cgroup), .help = "show new cgroups" },
	{ 0, "show-bpf-events", FIELD(view.shown.bpf),
	  .help = "show BPF programs as they come and go" },
	{ 0, "show-text-poke-events", FIELD(view.shown.text_poke),
	  .help = "show changes to the kernel's code" },
	{ 0, "show-round-events", FIELD(view.shown.round),
	  .help = "show the end of each pass over the buffers" },
	{ 0, "header", FIELD(header), .help = "first describe the machine and the run" },
	{ 0, "header-only", FIELD(header_only), .help = "describe them, and stop" },
	{ 'I', "show-info", FIELD(full_header),
	  .help = "describe them in full, with the topology" },
	{ 0, "per-event-dump", FIELD(per_event_files),
	  .help = "write each event's samples to FILE.EVENT.dump" },
	{ 'D', "dump-raw-trace", FIELD(dump), .help = "dump every record instead, in time order" },
	{ 0, "dump-unsorted-raw-trace", FIELD(dump_unsorted),
	  .help = "dump every record, in the file's order" },
	{ GROUP(naming, naming_options) },
	{ 0, "merge-callchains", CALL(keep_default),
	  .help = "join deferred user frames to their samples, as is always done" },
	{ 0, "no-itrace", CALL(keep_default),
	  .help = "make no samples from a hardware trace, which perch never does" },
	{},
};

static struct perch_error *check_args(const struct script_args *args, char **operands)
{
	if (*operands)
		return error_new("give a recording with -i, and pipe the output into your program",
				 "running scripts, as with '%s', is not supported", *operands);
	if (args->view.heading.since_first && args->view.heading.since_previous)
		return error_new("give one of them", "--reltime and --deltatime conflict");
	return NULL;
}

static struct machine_options machine_needs(const struct script_args *args,
					    const struct filter *filter)
{
	const struct field_choices *fields = &args->view.fields;
	const field_set named = SHOW(SYM) | SHOW(SRCLINE) | SHOW(BRSTACKSYM);
	bool with_stacks = !args->view.without_stacks && args->max_stack &&
			   field_choices_allow(fields, SHOW(IP));

	return (struct machine_options){
		.callchains = with_stacks ? CALLCHAIN_AS_RECORDED : CALLCHAIN_NONE,
		.without_names =
			!field_choices_allow(fields, named) && !filter_needs_symbols(filter),
		.shows_lines = field_choices_allow(fields, SHOW(SRCLINE)),
		.max_stack = MIN(args->max_stack, SIZE_MAX),
	};
}

static struct perch_error *print_samples(struct invocation *invocation, struct input *input,
					 struct script_args *args)
{
	AUTO(filter_release) struct filter filter = {};
	AUTO(name_list_release) struct name_list last_symbols = {};
	AUTO(script_release) struct script *script = NULL;
	struct script_options view = args->view;

	TRY(filter_find_times(&args->filter, input));
	TRY(filter_init(&filter, &args->filter, input->recording));
	if (args->last_symbols)
		TRY(name_list_parse(&last_symbols, args->last_symbols));
	view.cpus = &filter.cpus;
	input->selection.options = args->selection;
	input->selection.options.filter = filter_args_choose(&args->filter) ? &filter : NULL;
	naming_take_event(&args->naming, args->selection.switch_on);
	naming_take_event(&args->naming, args->selection.switch_off);
	view.is_live = reader_progress(input->file.reader) < 0;
	view.notes = &invocation->notes;
	view.frames.last_symbols = last_symbols;
	view.frames.kernel_path = view.frames.module_paths ? args->naming.vmlinux : NULL;
	if (args->per_event_files)
		view.file_prefix = text_equals(input->path, "-") ? "perf.data" : input->path;

	TRY(input_start_machine(input, &args->naming, machine_needs(args, &filter)));
	TRY(script_new(&view, input->recording, input->machine, &invocation->out, &script));
	struct perch_error *error = input_analyze(input, script_analysis(script));

	if (!error) {
		selection_warn_if_empty(&input->selection);
		error = script_close_files(script);
	}
	if (!error || pager_was_left(&invocation->pager, error))
		input_warn(input);
	return error;
}

/* Not by the feature STAT, which a stream of `stat record` lacks. */
static bool holds_counts(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_period ||
		    (*event)->attr.sample_type & ~PERF_SAMPLE_IDENTIFIER)
			return false;
	return recording->events.count;
}

static struct perch_error *run_script(struct invocation *invocation)
{
	struct script_args args = { .max_stack = UINT64_MAX, .naming.kinds_apart = true };
	AUTO(input_release) struct input input = {};

	TRY(command_parse(invocation, &args));
	TRY(command_misused(invocation, check_args(&args, invocation->argv)));
	TRY(input_open(&input, invocation, &args.input, args.dump_unsorted));
	input.prints_to_terminal = !args.per_event_files && isatty(invocation->out.fd);
	if (input.prints_to_terminal)
		TRY(command_page(invocation));
	if (args.header || args.header_only || args.full_header)
		TRY(header_print(&invocation->out, input.recording, input.path, args.full_header));
	if (args.header_only)
		return NULL;
	if (args.dump || args.dump_unsorted)
		return records_print(&input, &args.naming, true);
	if (!holds_counts(input.recording))
		return print_samples(invocation, &input, &args);
	TRY(stream_add(&input.stream, &script_counts_stage, &invocation->out));
	return input_run(&input, NULL);
}

const struct command script_command = {
	.name = "script",
	.summary = "print a recording's samples, one after another",
	.usage = "[OPTIONS]",
	.examples = "perch script\n"
		    "perch script -i run.data -F +pid,+srcline\n"
		    "perch script -F time,event,trace --show-task-events --comms make\n"
		    "perch record -o - -g ./server | perch script\n",
	.options = script_options,
	.runs_operands = true,
	.run = run_script,
};
