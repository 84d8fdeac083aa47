/* perch version */
#include "base/optional.h"
#include "base/text.h"
#include "capture/bpf_program.h"
#include "cli/command.h"

/* The perf whose command lines and output perch follows. Wrappers scan for it. */
#define PERF_VERSION "7.3.0"

struct version_args {
	bool build_options;
};

#define ARGS struct version_args
static const struct option version_options[] = {
	{ 0, "build-options", FIELD(build_options),
	  .help = "also list what this build can do here" },
	{},
};

static void print_features(struct output *out)
{
	const struct {
		const char *name;
		bool is_on;
		const char *meaning;
	} features[] = {
		{ "aio", true, "--aio is accepted, and changes nothing" },
		{ "bpf", false, "programs as events or filters" },
		{ "debuginfod", optional_open(OPTIONAL_DEBUGINFOD), "debug files from a server" },
		{ "dwarf", true, "inline frames and source lines" },
		{ "dwarf-unwind", true, "x86-64 and arm64" },
		{ "libbpf", bpf_program_is_possible(),
		  "Python's frames at the moment of a sample" },
		{ "libcapstone", optional_open(OPTIONAL_CAPSTONE), "annotate" },
		{ "libelf", true, "symbols" },
		{ "libpfm4", optional_open(OPTIONAL_LIBPFM), "vendor event names" },
		{ "libtraceevent", true, "tracepoint payloads, by perch's own code" },
		{ "lzma", true, "MiniDebugInfo and compressed modules" },
		{ "ncurses", optional_open(OPTIONAL_NCURSES), "the terminal browser" },
		{ "zlib", true, "compressed debug sections and exports" },
		{ "zstd", true, "record -z" },
	};

	for (size_t i = 0; i < COUNT_OF(features); i++)
		output_printf(out, "%22s: [ %-3s ]  # %s\n", features[i].name,
			      features[i].is_on ? "on" : "OFF", features[i].meaning);
}

static struct perch_error *run_version(struct invocation *invocation)
{
	struct version_args args = {};

	TRY(command_parse(invocation, &args));
	if (text_equals(basename(invocation->whole_argv[0]), "perf"))
		output_text(&invocation->out,
			    "perf version " PERF_VERSION " (perch " PERCH_VERSION ")\n");
	else
		output_text(&invocation->out, "perch version " PERCH_VERSION "\n");
	if (args.build_options)
		print_features(&invocation->out);
	return NULL;
}

const struct command version_command = {
	.name = "version",
	.summary = "print the version",
	.usage = "[--build-options]",
	.examples = "perch version --build-options\n",
	.options = version_options,
	.run = run_version,
};
