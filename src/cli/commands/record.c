/* perch record */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/record_options.h"
#include "record/digest.h"
#include "record/file_sink.h"

struct args {
	struct record_args record;
	struct file_sink_options file;
	struct digest_options digest;
	uint64_t compression_level;
	bool dry_run;
	struct verbosity_args verbosity;
};

static struct perch_error *set_switch_output(void *context, const char *value, bool negated)
{
	struct args *args = context;
	struct recorder_options *recorder = &args->record.recorder;
	AUTO(memory_release) char *copy = negated ? NULL : NEED(strdup(value));

	args->file.dated_names = !negated;
	args->file.part_size = recorder->part_ns = recorder->part_on_signal = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (text_equals(word, "signal"))
			recorder->part_on_signal = true;
		else if (!record_parse_size(word, &args->file.part_size) &&
			 !record_parse_duration(word, &recorder->part_ns))
			return error_new("write signal, a size such as 100M or a time such as 30s",
					 "--switch-output cannot be '%s'", word);
	}
	return NULL;
}

static struct perch_error *set_max_size(void *context, const char *value, bool negated UNUSED)
{
	uint64_t *size = &((struct args *)context)->file.total_size;

	if (record_parse_size(value, size) || text_to_u64(value, size))
		return NULL;
	return error_new(NULL, "--max-size needs a size such as 100M, not '%s'", value);
}

static struct perch_error *change_nothing(void *args UNUSED, const char *value UNUSED,
					  bool negated UNUSED)
{
	return NULL;
}

#define ARGS struct args
#define NO_EFFECT(reason) CALL(change_nothing), .help = "changes nothing: " reason
static const struct option options[] = {
	{ GROUP(record, record_options) },
	{ 'o', "output", FIELD(file.path), .value_name = "FILE",
	  .help = "write to FILE, or with - to standard output (default: perf.data)" },
	{ 'z', "compression-level", FIELD(compression_level), .value_name = "LEVEL", .implied = "1",
	  .help = "compress with zstd, at a level from 1 to 22" },
	{ 0, "max-size", CALL(set_max_size), .value_name = "SIZE",
	  .help = "stop once this much is written, as in 100M" },
	{ 0, "switch-output", CALL(set_switch_output), .value_name = "WHEN", .implied = "signal",
	  .help = "begin a new file on SIGUSR2, at a size (100M) or after a time (30s)" },
	{ 0, "switch-max-files", FIELD(file.most_parts), .value_name = "N",
	  .help = "keep only the newest N of those files" },
	{ 0, "timestamp-filename", FIELD(file.dated_names),
	  .help = "add the date and time to the file's name" },
	{ 'B', "no-buildid", FIELD(file.without_build_ids),
	  .help = "store neither the table of build ids nor functions' names" },
	{ 0, "raw-stacks", FIELD(digest.keeps_raw_stacks),
	  .help = "with --call-graph dwarf, store registers and stack bytes, and unwind later" },
	{ 0, "embed-lines", FIELD(digest.with_lines),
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
	{ 0, "kcore", REFUSED("save /proc/kallsyms, and give it to report with --kallsyms") },
	{ 0, "vmlinux", REFUSED("recording needs no symbols"), .value_name = "FILE" },
	{ 0, "debuginfod", REFUSED("recording needs no symbols"), .value_name = "URLS",
	  .implied = "" },
	{ 0, "switch-output-event", REFUSED("use --switch-output, and send SIGUSR2"),
	  .value_name = "EVENT" },
	{},
};

static void args_release(struct args *args)
{
	record_args_release(&args->record);
}

static struct perch_error *choose_output(struct args *args, struct invocation *invocation)
{
	struct file_sink_options *file = &args->file;
	struct stat output;

	if (!file->path) /* as in perf, so that `perch record ... | perch script` works */
		file->path = fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode)
				     ? "-"
				     : "perf.data";
	if (file->most_parts && !file->dated_names)
		return error_new("add that", "--switch-max-files is for --switch-output");
	file->compression_level = (int)MIN(args->compression_level, INT16_MAX);
	file->argv = invocation->whole_argv;
	file->notes = &invocation->notes;
	args->record.recorder.session.command_output_to_stderr = text_equals(file->path, "-");
	return NULL;
}

static void print_summary(const struct file_sink *file)
{
	AUTO(output_release) struct output out = output_to(STDERR_FILENO);
	const double megabyte = 1 << 20;

	output_printf(&out, "[ perch record: Captured and wrote %.3f MB ",
		      file->sizes.file / megabyte);
	output_name(&out, file->options.path, 0);
	output_printf(&out, "%s (%" PRIu64 " samples)",
		      file->options.dated_names ? ".<timestamp>" : "", file->samples);
	if (file->options.compression_level && file->sizes.stored_records)
		output_printf(&out, ", compressed (original %.3f MB, ratio is %.3f)",
			      file->sizes.records / megabyte,
			      (double)file->sizes.records / file->sizes.stored_records);
	output_text(&out, " ]\n");
	error_free(output_flush(&out));
}

static struct perch_error *record(struct args *args, struct invocation *invocation, int *signal)
{
	AUTO(file_sink_release) struct file_sink file = {};
	AUTO(recorder_release) struct recorder recorder = {};
	AUTO(digest_release) struct digest digest = {};
	struct sink to_file, sink;

	TRY(file_sink_open(&file, &args->file, &to_file));
	args->digest.keeps_registers = args->record.recorder.session.sampling.user_registers;
	args->digest.without_names = args->file.without_build_ids || writer_is_stream(file.writer);
	args->digest.notes = &invocation->notes;
	if (args->digest.with_lines && args->digest.without_names)
		return command_misused(invocation,
				       error_new("record to a file, without -B",
						 "--embed-lines has nowhere to store them"));
	digest_open(&digest, &args->digest, &to_file, &sink);
	TRY(recorder_run(&recorder, &args->record.events, &args->record.recorder, &sink));
	session_report_gaps(&recorder.session, file.samples);
	digest_warn(&digest);
	if (notes_want(&invocation->notes, NOTE_INFO))
		print_summary(&file);
	invocation->status = recorder.status;
	*signal = recorder.signal;
	return NULL;
}

static struct perch_error *run_record(struct invocation *invocation)
{
	AUTO(args_release) struct args args = {};
	int ending_signal = 0;

	record_args_begin(&args.record, invocation);
	TRY(command_parse(invocation, &args));
	command_set_verbosity(invocation, &args.verbosity);
	TRY(record_args_complete(&args.record, invocation));
	TRY(command_misused(invocation, choose_output(&args, invocation)));
	if (args.dry_run)
		return NULL;
	TRY(record(&args, invocation, &ending_signal));
	if (ending_signal) { /* a shell's loop stops, and wrappers see success, only on a real death
			      */
		signal(ending_signal, SIG_DFL);
		raise(ending_signal);
	}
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
	.takes_operands = true,
	.run = run_record,
};
