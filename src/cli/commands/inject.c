/* perch inject */
#include <strings.h>

#include "base/text.h"
#include "cli/filter_options.h"
#include "cli/input.h"
#include "stream/rewrite.h"

enum {
	MAX_COMPRESSION_LEVEL = 22,
};

struct inject_args {
	struct input_args input;
	struct rewrite_options rewrite;
};

#define ARGS struct inject_args

static struct perch_error *set_byte_order(void *args, const char *value, bool negated UNUSED)
{
	bool is_big = strcasecmp(value, "big") == 0;

	if (!is_big && strcasecmp(value, "little") != 0)
		return error_new("give big or little", "'%s' is not a byte order", value);
	((ARGS *)args)->rewrite.byte_order = is_big ? REWRITE_BIG_ENDIAN : REWRITE_LITTLE_ENDIAN;
	return NULL;
}

static struct perch_error *set_compression(void *args, const char *value, bool negated)
{
	uint64_t level = 0;

	if (!negated && (!text_to_u64(value, &level) || level > MAX_COMPRESSION_LEVEL))
		return error_new("give one from 1 to 22", "'%s' is not a compression level", value);
	((ARGS *)args)->rewrite.compression_level = level;
	return NULL;
}

#define NO_TRACES "perch does not decode AUX traces; use perf inject"
#define NO_GUESTS "perch does not merge guests' recordings; use perf inject"
#define NO_NAMES "inject looks up no names; give it to report or script"
#define NO_MMAP_IDS "-b and --buildid-all add build ids, and leave the maps as they are"

static const struct option inject_options[] = {
	{ 'i', "input", BORROW(input, input_options),
	  .help = "read FILE (default standard input, or perf.data if that is a terminal)" },
	{ 'o', "output", FIELD(rewrite.output_path), .value_name = "FILE",
	  .help = "write FILE (default standard output, as a stream)" },
	{ 0, "byte-order", CALL(set_byte_order), .value_name = "big|little",
	  .choices = "big little", .help = "write in this byte order (default the input's)" },
	{ 0, "compat", FIELD(rewrite.for_old_readers),
	  .help = "write only what perf 6.1 and pprof's converter read" },
	{ 'z', "compression-level", CALL(set_compression), .value_name = "LEVEL", .implied = "1",
	  .help = "compress with zstd, from 1 (the default) to 22" },
	{ 'b', "build-ids", FIELD(rewrite.adds_hit_build_ids),
	  .help = "add the build ids of the binaries that samples hit" },
	{ 0, "buildid-all", FIELD(rewrite.adds_all_build_ids),
	  .help = "add the build ids of all binaries that were mapped" },
	{ 's', "sched-stat", FIELD(rewrite.merges_sched_stat),
	  .help = "put each sched_stat delay on the stack where its thread was switched out" },
	{ 0, "unwind", FIELD(rewrite.unwinds),
	  .help = "turn copies of the stack into call chains, which are far smaller" },
	{ 0, "convert-callchain", FIELD(rewrite.unwinds), .help = "the same as --unwind" },
	{ 'j', "jit", FIELD(rewrite.stores_names),
	  .help = "store the names of the functions that were hit, JIT code included" },
	{ 0, "symfs", FIELD(rewrite.symfs), .value_name = "DIR",
	  .help = "for those, look for binaries under DIR" },
	{ GROUP(rewrite.cut, task_filter_options) },
	{ 'f', "force", BORROW(input, input_options) },
	{ GROUP(input.verbosity, verbosity_options) },
	{ 'B', "mmap2-buildids", REFUSED(NO_MMAP_IDS) },
	{ 0, "mmap2-buildid-all", REFUSED(NO_MMAP_IDS) },
	{ 0, "known-build-ids", REFUSED("run inject -b where the binaries are") },
	{ 0, "aslr", REFUSED("perch does not move addresses; use perf inject") },
	{ 0, "unwind-style", REFUSED("perch has one unwinder, its own") },
	{ 0, "itrace", REFUSED(NO_TRACES) },
	{ 0, "strip", REFUSED(NO_TRACES) },
	{ 0, "vm-time-correlation", REFUSED(NO_TRACES) },
	{ 0, "guest-data", REFUSED(NO_GUESTS) },
	{ 0, "guestmount", REFUSED(NO_GUESTS) },
	{ 'k', "vmlinux", REFUSED(NO_NAMES) },
	{ 0, "ignore-vmlinux", REFUSED(NO_NAMES) },
	{ 0, "kallsyms", REFUSED(NO_NAMES) },
	{},
};

static struct perch_error *run_inject(struct invocation *invocation)
{
	struct inject_args args = { .input.path = isatty(STDIN_FILENO) ? NULL : "-",
				    .rewrite.output_path = "-" };
	AUTO(input_release) struct input input = {};

	TRY(command_parse(invocation, &args));
	if (args.rewrite.for_old_readers && args.rewrite.compression_level)
		return command_misused(
			invocation, error_new("leave out -z", "--compat writes uncompressed data"));
	TRY(input_open(&input, invocation, &args.input, !rewrite_needs_time_order(&args.rewrite)));
	TRY(filter_find_times(&args.rewrite.cut, &input));
	input.progress = progress_start("rewriting");
	struct perch_error *error = rewrite_run(&input.stream, &args.rewrite);

	progress_clear();
	return error;
}

const struct command inject_command = {
	.name = "inject",
	.summary = "rewrite a recording: cut, convert, compress or complete it",
	.usage = "[OPTIONS]",
	.examples = "perch inject -i perf.data -o old.data --compat\n"
		    "perch inject -i perf.data -o part.data --comms nginx --time 10%/2\n",
	.options = inject_options,
	.run = run_inject,
};
