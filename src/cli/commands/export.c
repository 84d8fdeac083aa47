/* perch export */
#include "base/path.h"
#include "base/text.h"
#include "cli/filter_options.h"
#include "output/export/formats.h"
#include "output/output_file.h"

#define FORMAT_NAMES "folded, pprof, firefox or speedscope"

static const struct format {
	const char *name;
	export_writer *write;
	bool has_order, has_lines, is_gzipped;
	bool stacks_events; /* each is a root of the one graph */
} formats[] = {
	{ "folded", export_folded, .stacks_events = true },
	{ "pprof", export_pprof, .has_lines = true, .is_gzipped = true },
	{ "firefox", export_firefox, .has_order = true, .has_lines = true },
	{ "speedscope", export_speedscope, .has_order = true, .has_lines = true },
};

struct export_args {
	struct input_args input;
	struct naming_args naming;
	struct filter_args filter;
	struct export_options export;
	const char *event;
	const struct format *format;
	const char *output;
	uint64_t max_stack;
};

#define ARGS struct export_args

static struct perch_error *set_format(void *args, const char *value, UNUSED bool negated)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (strcasecmp(value, formats[i].name) == 0) {
			((ARGS *)args)->format = &formats[i];
			return NULL;
		}
	}
	return error_new(NULL, "--format is " FORMAT_NAMES ", not '%s'", value);
}

static struct perch_error *set_weight(void *args, const char *value, UNUSED bool negated)
{
	((ARGS *)args)->export.weighs_samples = text_equals(value, "samples");
	if (text_equals(value, "samples") || text_equals(value, "period"))
		return NULL;
	return error_new(NULL, "--weight is period or samples, not '%s'", value);
}

static const struct option options[] = {
	{ 0, "format", CALL(set_format), .value_name = "FORMAT",
	  .choices = "folded pprof firefox speedscope", .help = FORMAT_NAMES },
	{ 'o', "output", FIELD(output), .value_name = "FILE",
	  .help = "write FILE, gzipped if it ends in .gz; '-' is standard output (default)" },
	{ GROUP(input, input_options) },
	{ 'e', "event", FIELD(event), .value_name = "EVENT",
	  .help = "keep the samples of this event" },
	{ GROUP(filter, filter_options) },
	{ 0, "weight", CALL(set_weight), .value_name = "BY", .choices = "period samples",
	  .help = "count each sample as its period (the default) or, with 'samples', as 1" },
	{ 0, "inline", FIELD(export.with_inlines),
	  .help = "give inlined functions frames of their own (default)" },
	{ 0, "max-stack", FIELD(max_stack), .value_name = "N",
	  .help = "use only the innermost N frames of each stack" },
	{ GROUP(naming, naming_options) },
	{},
};

/* In the order in which they are made. */
struct export_run {
	struct export_args args;
	struct input input;
	struct output_file file;
	struct filter filter;
	struct export_samples samples;
};

static void run_release(struct export_run *run)
{
	export_samples_release(&run->samples);
	filter_release(&run->filter);
	output_file_release(&run->file);
	input_release(&run->input);
}

static struct perch_error *check_args(const struct export_args *args)
{
	if (!args->format)
		return error_new("give --format " FORMAT_NAMES, "no format was chosen");
	if (args->format->is_gzipped && path_is_standard_output(args->output) &&
	    isatty(STDOUT_FILENO))
		return error_new("give -o FILE", "%s is not text, and this is a terminal",
				 args->format->name);
	return NULL;
}

/* A stream may tell of more events as it goes. */
static struct perch_error *check_event(const struct export_run *run, bool is_read)
{
	const struct recording *recording = run->input.recording;

	if (!run->args.event || is_read != recording->is_stream)
		return NULL;
	return command_misused(run->input.invocation,
			       export_check_event(recording, run->args.event));
}

static struct perch_error *collect(struct export_run *run)
{
	struct export_args *args = &run->args;
	struct input *input = &run->input;
	struct machine_options machine = { .callchains = CALLCHAIN_FROM_LEAF,
					   .loads_lines_ahead = args->export.with_inlines ||
								args->format->has_lines,
					   .max_stack = args->max_stack };

	TRY(filter_find_times(&args->filter, input));
	TRY(command_misused(input->invocation,
			    filter_init(&run->filter, &args->filter, input->recording)));
	naming_take_event(&args->naming, args->event);
	TRY(input_start_machine(input, &args->naming, machine));
	TRY(check_event(run, false));
	input->selection.options = (struct selection_options){
		.filter = filter_args_choose(&args->filter) ? &run->filter : NULL,
		.event = args->event
	};
	args->export.keeps_order = args->format->has_order;
	args->export.with_lines = args->format->has_lines;
	run->samples = (struct export_samples){ .options = args->export,
						.machine = input->machine,
						.recording = input->recording };
	TRY(input_analyze(input, export_analysis(&run->samples)));
	return check_event(run, true);
}

static struct perch_error *write_export(struct export_run *run)
{
	const struct export_args *args = &run->args;
	bool is_gzipped = args->format->is_gzipped || text_ends_with(args->output, ".gz");
	struct output_file *file = &run->file;

	TRY(output_file_open(file, 0666));
	TRY(is_gzipped ? export_gzipped(&file->out, args->format->write, &run->samples)
		       : args->format->write(&file->out, &run->samples));
	return output_file_publish(file);
}

static void warn(const struct export_run *run, const struct notes *notes)
{
	const struct export_samples *samples = &run->samples;

	if (!samples->events.count && (run->input.selection.options.filter || run->args.event))
		note(notes, NOTE_WARNING, "no sample passed the filters, so the export is empty");
	if (!export_events_add_up(samples) && run->args.format->stacks_events)
		note(notes, NOTE_WARNING,
		     "each of the %zu events is a root frame, and their counts do not add up; "
		     "choose one with -e",
		     samples->events.count);
	input_warn(&run->input);
}

static struct perch_error *run_export(struct invocation *invocation)
{
	AUTO(run_release)
	struct export_run run = { .args = { .export.with_inlines = true, .output = "-" } };

	TRY(command_parse(invocation, &run.args));
	TRY(command_misused(invocation, check_args(&run.args)));
	TRY(input_open(&run.input, invocation, &run.args.input, false));
	TRY(output_file_claim(
		&run.file, run.args.output,
		&(struct output_inputs){ .paths = { run.input.path, run.args.naming.kallsyms },
					 .options = invocation->whole_argv }));
	TRY(collect(&run));
	TRY(write_export(&run));
	warn(&run, &invocation->notes);
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.summary =
		"convert a recording for pprof, the Firefox Profiler, speedscope or flamegraph.pl",
	.usage = "--format FORMAT [OPTION...]",
	.examples = "perch export --format pprof -o cpu.pb.gz\n"
		    "perch export --format firefox -i app.data -o profile.json.gz\n"
		    "perch export --format folded -e cycles | flamegraph.pl >flame.svg\n",
	.options = options,
	.run = run_export,
};
