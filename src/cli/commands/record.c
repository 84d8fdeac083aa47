/* perch record: the options for the file, beside those of cli/record_options.c. */
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/record_run.h"

struct record_command_args {
	struct record_args record;
	struct record_run run;
	uint64_t compression_level;
	bool dry_run;
	struct verbosity_args verbosity;
};

static struct perch_error *set_switch_output(void *context, const char *value, bool negated)
{
	struct record_command_args *args = context;
	struct live_options *live = &args->record.live;
	AUTO(memory_release) char *copy = negated ? NULL : NEED(strdup(value));

	args->run.file.dated_names = !negated;
	args->run.file.part_size = live->part_ns = live->part_on_signal = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (text_equals(word, "signal"))
			live->part_on_signal = true;
		else if (!record_parse_size(word, &args->run.file.part_size) &&
			 !record_parse_duration(word, &live->part_ns))
			return error_new("write signal, a size such as 100M or a time such as 30s",
					 "--switch-output cannot be '%s'", word);
	}
	return NULL;
}

static struct perch_error *set_max_size(void *context, const char *value, bool negated UNUSED)
{
	uint64_t *size = &((struct record_command_args *)context)->run.file.total_size;

	if (record_parse_size(value, size) || text_to_u64(value, size))
		return NULL;
	return error_new(NULL, "--max-size needs a size such as 100M, not '%s'", value);
}

#define ARGS struct record_command_args
static const struct option options[] = {
	{ GROUP(record, record_options) },
	{ 'o', "output", FIELD(run.file.path), .value_name = "FILE",
	  .help = "write to FILE, or with - to standard output (default: perf.data)" },
	{ 'z', "compression-level", FIELD(compression_level), .value_name = "LEVEL", .implied = "1",
	  .help = "compress with zstd, at a level from 1 to 22" },
	{ 0, "max-size", CALL(set_max_size), .value_name = "SIZE",
	  .help = "stop once this much is written, as in 100M" },
	{ 0, "switch-output", CALL(set_switch_output), .value_name = "WHEN", .implied = "signal",
	  .help = "begin a new file on SIGUSR2, at a size (100M) or after a time (30s)" },
	{ 0, "switch-max-files", FIELD(run.file.most_parts), .value_name = "N",
	  .help = "keep only the newest N of those files" },
	{ 0, "timestamp-filename", FIELD(run.file.dated_names),
	  .help = "add the date and time to the file's name" },
	{ 'B', "no-buildid", FIELD(run.file.without_build_ids),
	  .help = "store neither the table of build ids nor functions' names" },
	{ 0, "off-cpu", FIELD(run.times_waits),
	  .help = "also record the time that threads spend blocked or waiting for a CPU" },
	{ 0, "raw-stacks", FIELD(run.keeps_raw_stacks),
	  .help = "with --call-graph dwarf, store registers and stack bytes, and unwind later" },
	{ 0, "embed-lines", FIELD(run.embeds_lines),
	  .help = "store inline frames and source lines, as well as functions' names" },
	{ 0, "dry-run", FIELD(dry_run), .help = "check the command line and stop" },
	{ GROUP(verbosity, verbosity_options) },

	{ 'N', "no-buildid-cache", NO_EFFECT("there is no cache") },
	{ 0, "buildid-all", NO_EFFECT("every mapped object is listed") },
	{ 0, "timestamp-boundary", NO_EFFECT("the first and last times are always stored") },
	{ 0, "tail-synthesize", NO_EFFECT("--overwrite keeps threads and maps by itself") },
	{ 0, "no-bpf-event", NO_EFFECT("BPF programs are recorded by name only") },
	{ 0, "aio", NO_EFFECT("it tunes perf's writer"), .value_name = "N", .implied = "1" },
	{ 0, "affinity", NO_EFFECT("it tunes perf's writer"), .value_name = "WHERE" },
	{ 0, "mmap-flush", NO_EFFECT("it tunes perf's writer"), .value_name = "BYTES" },
	{ 0, "num-thread-synthesize", NO_EFFECT("it tunes how perf reads /proc"),
	  .value_name = "N" },
	{ 0, "proc-map-timeout", NO_EFFECT("maps are always read whole"), .value_name = "MS" },

	{ 0, "threads", REFUSED("perch writes one file; if samples are lost, raise -m"),
	  .value_name = "HOW", .implied = "" },
	{ 0, "off-cpu-thresh", REFUSED("--off-cpu stores every wait") },
	{ 0, "kcore", REFUSED("save /proc/kallsyms, and give it to report with --kallsyms") },
	{ 0, "vmlinux", REFUSED("recording needs no symbols"), .value_name = "FILE" },
	{ 0, "debuginfod", REFUSED("recording needs no symbols"), .value_name = "URLS",
	  .implied = "" },
	{ 0, "switch-output-event", REFUSED("use --switch-output, and send SIGUSR2"),
	  .value_name = "EVENT" },
	{},
};

static void args_release(struct record_command_args *args)
{
	record_args_release(&args->record);
}

static struct perch_error *choose_output(struct record_command_args *args)
{
	struct live_file_options *file = &args->run.file;

	file->path = file->path ?: command_default_recording(STDOUT_FILENO);
	if (file->most_parts && !file->dated_names)
		return error_new(NULL, "--switch-max-files needs --switch-output");
	file->compression_level = (int)MIN(args->compression_level, INT16_MAX);
	args->record.live.session.command_output_to_stderr = path_is_standard_output(file->path);
	return NULL;
}

static struct perch_error *run_record(struct invocation *invocation)
{
	AUTO(args_release) struct record_command_args args = {};

	record_args_begin(&args.record, invocation);
	TRY(command_parse(invocation, &args));
	command_set_verbosity(invocation, &args.verbosity);
	TRY(record_args_complete(&args.record, invocation));
	TRY(command_misused(invocation, choose_output(&args)));
	if (args.dry_run)
		return NULL;
	TRY(record_run(&args.run, &args.record, invocation));
	record_run_pass_on_signal(&args.run);
	return NULL;
}

const struct command record_command = {
	.name = "record",
	.summary = "sample a command, running processes or whole CPUs into perf.data",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.examples =
		"  perch record -g ./program                  where it spends its time, with "
		"callers\n"
		"  perch record --call-graph dwarf ./program  the same without frame pointers\n"
		"  perch record -g -p 1234 sleep 10           a running process, for 10 seconds\n"
		"  perch record -e page-faults -c 1 -d make   every page fault, with its address\n",
	.options = options,
	.runs_operands = true,
	.run = run_record,
};
