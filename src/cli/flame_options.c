#include "cli/flame_options.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"

enum {
	DEFAULT_PAGE_LIMIT = 9 << 20
};

#define ARGS struct flame_args

static struct perch_error *set_page_limit(void *args, const char *value, bool negated UNUSED)
{
	if (record_parse_size(value, &((ARGS *)args)->page_limit))
		return NULL;
	return error_new(NULL, "--page-limit needs a size such as 20M, not '%s'", value);
}

const struct option flame_options[] = {
	{ GROUP(source.input, input_options) },
	{ 'o', "output", FIELD(output), .value_name = "FILE",
	  .help = "write a page, or to NAME.svg a picture; - is standard output (default: "
		  "flame.html)" },
	{ 0, "format", FIELD(format), .value_name = "html|svg", .choices = "html svg",
	  .help = "which to write, whatever the file's name" },
	{ 0, "diff", FIELD(base), .value_name = "BASE",
	  .help = "colour each function by its change since the recording BASE" },
	{ 0, "shares", FIELD(shares),
	  .help = "with --diff, colour by change in share, not in amount (default: if the runs "
		  "differ in length)" },
	{ 0, "wall", FIELD(is_wall), .help = "draw time on the CPU and off it in one graph" },
	{ 0, "inverted", FIELD(is_inverted),
	  .help = "start from the sampled functions, with their callers below" },
	{ 0, "show", FIELD(event), .value_name = "EVENT",
	  .help = "the event to draw, or to open the page with (default: the main one)" },
	{ 0, "title", FIELD(title), .value_name = "TEXT",
	  .help = "the heading (default: the name of the command, or of the busiest process)" },
	{ 0, "with-arguments", FIELD(with_arguments),
	  .help = "show the whole command line in the page, and not just the program's name" },
	{ 0, "inline", FIELD(inlines),
	  .help = "give inlined functions boxes of their own (default, except with --diff)" },
	{ 0, "page-limit", CALL(set_page_limit), .value_name = "SIZE",
	  .help = "merge the narrowest calls if the page would be larger (default: 9M)" },
	{ 0, "keep", FIELD(kept_recording), .value_name = "FILE",
	  .help = "when recording, also save the recording" },
	{ 0, "comms", BORROW(filter, filter_options),
	  .help = "draw only the threads with these names" },
	{ 0, "dsos", BORROW(filter, filter_options),
	  .help = "draw only the samples that hit these binaries" },
	{ 0, "symbols", BORROW(filter, filter_options),
	  .help = "draw only the samples that hit these functions" },
	{ 0, "time", BORROW(filter, filter_options),
	  .help = "draw only START,END in seconds, or a share: 10%/2, 0%-25%" },
	{ GROUP(source.record, record_options) },
	{ GROUP(naming, naming_options) },
	{},
};

/* Suffixes under which no viewer would show a page. */
static bool is_other_format(const char *suffix)
{
	static const char *const others[] = { "png", "jpg", "jpeg", "gif", "pdf", "json", "gz" };

	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (strcasecmp(suffix, others[i]) == 0)
			return true;
	return false;
}

static struct perch_error *choose_format(struct flame_args *args)
{
	const char *suffix = args->output ? strrchr(args->output, '.') : NULL;
	const char *format = args->format ?: suffix ? suffix + 1 : "html";

	args->is_svg = strcasecmp(format, "svg") == 0;
	if (args->format && !args->is_svg && strcasecmp(format, "html") != 0)
		return error_new("'perch export' writes other formats",
				 "--format is html or svg, not '%s'", format);
	if (is_other_format(format))
		return error_new("name it .html or .svg; 'perch export' writes other formats",
				 "a flame graph cannot be written as %s", format);
	if (args->is_svg && args->page_limit)
		return error_new("leave it out", "--page-limit is for a page, not a picture");
	if (args->is_svg && args->with_arguments)
		return error_new("put them in --title",
				 "--with-arguments is for a page, not a picture");
	args->page_limit = args->page_limit ?: DEFAULT_PAGE_LIMIT;
	args->output = args->output ?: args->is_svg ? "flame.svg" : "flame.html";
	return NULL;
}

/* With a recording to read, -p, -t and -C choose among its samples. */
static struct perch_error *prepare_reading(struct flame_args *args)
{
	struct target_options *target = &args->source.record.live.session.target;

	args->filter.pids = TAKE(target->pids);
	args->filter.tids = TAKE(target->tids);
	args->filter.cpus = TAKE(target->cpus);
	if (args->source.record.events.events.count)
		return error_new("give a command to record, or choose an event with --show",
				 "-e is for recording");
	return args->kept_recording ? source_args_refuse_recording() : NULL;
}

static bool is_plain_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) < 0;
}

static struct perch_error *prepare_recording(struct flame_args *args, char *const *command)
{
	struct session_options *session = &args->source.record.live.session;
	struct call_graph *graph = &session->sampling.call_graph;
	const struct target_options *target = &session->target;

	if (command[0] && !command[1] && strchr(command[0], '.') && is_plain_file(command[0]))
		return error_new("name a recording with -i", "'%s' is not a program", command[0]);
	if (args->kept_recording && path_is_standard_output(args->kept_recording))
		return error_new("name a file", "--keep cannot write to standard output");
	if (args->kept_recording && text_equals(args->kept_recording, args->output))
		return error_new("give them different names", "--keep and -o are the same file");
	if (!args->title && command[0] && !target->pids && !target->tids && !target->cpus &&
	    !target->all_cpus)
		args->title = basename(command[0]);
	if (!graph->method)
		TRY(call_graph_parse("dwarf", graph));
	session->command_output_to_stderr = path_is_standard_output(args->output);
	return NULL;
}

struct perch_error *flame_args_parse(struct flame_args *args, struct invocation *invocation)
{
	TRY(source_args_parse(&args->source, args, invocation));
	TRY(command_misused(invocation, choose_format(args)));
	naming_take_event(&args->naming, args->event);
	if (args->shares.given && !args->base)
		return command_misused(invocation, error_new("name a base with --diff",
							     "--shares is for a comparison"));
	/* A base's binary has often been rebuilt, so the base would lack inlined functions. */
	if (!args->inlines.given)
		args->inlines.on = !args->base;
	TRY(command_misused(invocation, args->source.is_live
						? prepare_recording(args, invocation->argv)
						: prepare_reading(args)));
	return source_args_complete(&args->source, invocation);
}
