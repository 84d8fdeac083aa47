/* cli/record_run.c: joins a recorder to its sinks, and sums up. */
#include "cli/record_run.h"

#include <inttypes.h>
#include <signal.h>

#include "stream/live/off_cpu_plan.h"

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

static struct perch_error *check_digest(const struct digest_options *digest,
					const struct record_args *args)
{
	bool may_copy_stacks =
		args->recorder.session.sampling.call_graph.method == CALL_GRAPH_DWARF;

	vec_for_each(event, &args->events.events)
		may_copy_stacks |= event->overrides.call_graph != NULL;
	if (digest->keeps_raw_stacks && digest->times_waits)
		return error_new("leave out --raw-stacks", "--off-cpu unwinds as it goes");
	if (digest->keeps_raw_stacks && !may_copy_stacks)
		return error_new("add that", "--raw-stacks is for --call-graph dwarf");
	if (digest->with_lines && digest->without_names)
		return error_new("record to a file, without -B",
				 "--embed-lines has nowhere to store them");
	return NULL;
}

struct perch_error *record_run(struct record_run *run, struct record_args *args,
			       struct invocation *invocation)
{
	AUTO(output_claim_release) struct output_claim *claim = NULL;
	AUTO(file_sink_release) struct file_sink file = {};
	AUTO(recorder_release) struct recorder recorder = {};
	AUTO(digest_release) struct digest digest = {};
	struct sink to_file, sink;

	run->file.argv = invocation->whole_argv;
	run->file.notes = &invocation->notes;
	run->inputs.command = invocation->argv;
	TRY(output_claim_take(run->file.path, OUTPUT_RECORDING, &run->inputs, &claim));
	TRY(file_sink_open(&file, &run->file, &to_file));
	args->recorder.session.sampling.keeps_raw_stacks = run->digest.keeps_raw_stacks;
	run->digest.keeps_registers = args->recorder.session.sampling.user_registers;
	run->digest.without_names = run->file.without_build_ids || writer_is_stream(file.writer);
	run->digest.notes = &invocation->notes;
	run->digest.keeps_switch_records = args->recorder.session.sampling.switch_records;
	TRY(command_misused(invocation, check_digest(&run->digest, args)));
	if (run->digest.times_waits)
		TRY(command_misused(invocation, off_cpu_plan(&args->events, &args->recorder)));
	digest_open(&digest, &run->digest, &to_file, &sink);
	TRY(recorder_run(&recorder, &args->events, &args->recorder, &sink));
	session_report_gaps(&recorder.session, file.samples);
	digest_warn(&digest, !run->is_read_at_once);
	if (!run->is_read_at_once && notes_want(&invocation->notes, NOTE_INFO))
		print_summary(&file);
	invocation->status = recorder.status;
	run->signal = recorder.signal;
	return NULL;
}

/* A shell's loop stops, and wrappers see success, only on a real death. */
void record_run_pass_on_signal(const struct record_run *run)
{
	if (!run->signal)
		return;
	signal(run->signal, SIG_DFL);
	raise(run->signal);
}
