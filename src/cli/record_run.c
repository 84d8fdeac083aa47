#include "cli/record_run.h"

#include <inttypes.h>
#include <signal.h>

#include "arch/arch.h"
#include "cli/input.h"
#include "machine/health.h"
#include "stream/live/off_cpu_plan.h"
#include "stream/stages/define_stacks.h"
#include "stream/stages/embed_symbols.h"
#include "stream/stages/off_cpu.h"
#include "stream/stages/unwind.h"

static void print_summary(const struct live_file *file)
{
	AUTO(output_release) struct output out = output_to(STDERR_FILENO);
	const double megabyte = 1 << 20;

	output_masked(&out, "[ perch record: Captured and wrote %.3f MB %s%s (%" PRIu64 " samples)",
		      file->sizes.file / megabyte, file->options.path,
		      file->options.dated_names ? ".<timestamp>" : "", file->samples);
	if (file->options.compression_level && file->sizes.stored_records)
		output_printf(&out, ", compressed (original %.3f MB, ratio is %.3f)",
			      file->sizes.records / megabyte,
			      (double)file->sizes.records / file->sizes.stored_records);
	output_text(&out, " ]\n");
	error_free(output_flush(&out));
}

static struct perch_error *check_options(const struct record_run *run,
					 const struct record_args *args)
{
	bool may_copy_stacks = args->live.session.sampling.call_graph.method == CALL_GRAPH_DWARF;

	vec_for_each(event, &args->events.events)
		may_copy_stacks |= event->overrides.call_graph != NULL;
	if (run->keeps_raw_stacks && run->times_waits)
		return error_new("leave out --raw-stacks", "--off-cpu unwinds as it goes");
	if (run->keeps_raw_stacks && !may_copy_stacks)
		return error_new("add that", "--raw-stacks is for --call-graph dwarf");
	if (run->embeds_lines && !run->embeds_symbols)
		return error_new("record to a file, without -B",
				 "--embed-lines has nowhere to store them");
	return NULL;
}

static struct perch_error *record(const struct record_run *run, struct record_args *args,
				  struct input *input, struct live_file *file)
{
	const struct sampling_options *sampling = &args->live.session.sampling;
	struct stream *stream = &input->stream;
	bool unwinds = !run->keeps_raw_stacks && unwind_has_work(stream->input) &&
		       arch_can_unwind(arch_of_host());
	struct off_cpu_report off_cpu = { .keeps_switch_records = run->keeps_switch_records };
	struct unwind_options unwinding = { .keeps_copies = !unwinds,
					    .drops_heap_maps = unwinds &&
							       sampling->data_maps != CHOICE_ON &&
							       !sampling->with_address,
					    .keeps_registers = sampling->user_registers };
	struct embed_options embedding = { .detail = run->embeds_lines ? FRAME_SOURCE
								       : FRAME_SYMBOL };

	TRY(stream_copy_input(stream));
	TRY(stream_open_machine(stream,
				(struct machine_options){ .callchains = CALLCHAIN_AS_RECORDED,
							  .merges_unmapped = true,
							  .without_names = !run->embeds_symbols }));
	if (run->times_waits)
		TRY(stream_add(stream, &off_cpu_stage, &off_cpu));
	TRY(stream_add(stream, &unwind_stage, &unwinding));
	if (stream->runtimes)
		TRY(stream_add(stream, &define_stacks_stage, NULL));
	if (run->embeds_symbols)
		TRY(stream_add(stream, &embed_symbols_stage, &embedding));
	/* Records that no stage changes are written at once, so a recorder that dies loses few. */
	TRY((unwinds || run->times_waits || stream->runtimes ? stream_add : stream_add_early)(
		stream, &write_live_stage, file));
	TRY(input_run(input, NULL));
	session_report_gaps(&input->live.session, file->samples);
	if (input->live.session.hook.attached_ns)
		health_warn_of_hook(stream->machine);
	if (run->times_waits)
		off_cpu_warn(&off_cpu, stream->notes);
	return NULL;
}

struct perch_error *record_run(struct record_run *run, struct record_args *args,
			       struct invocation *invocation)
{
	AUTO(output_claim_release) struct output_claim *claim = NULL;
	AUTO(live_file_release) struct live_file file = {};
	AUTO(input_release) struct input input = {};

	run->file.argv = invocation->whole_argv;
	run->file.notes = &invocation->notes;
	run->inputs.command = invocation->argv;
	TRY(output_claim_take(run->file.path, OUTPUT_RECORDING, &run->inputs, &claim));
	TRY(live_file_open(&file, &run->file));
	run->embeds_symbols = !run->file.without_build_ids && !writer_is_stream(file.writer);
	args->live.session.sampling.keeps_raw_stacks = run->keeps_raw_stacks;
	run->keeps_switch_records = args->live.session.sampling.switch_records;
	TRY(command_misused(invocation, check_options(run, args)));
	if (run->times_waits)
		TRY(command_misused(invocation, off_cpu_plan(&args->events, &args->live)));
	TRY(input_open_live(&input, invocation, args));
	TRY(record(run, args, &input, &file));
	run->signal = input.live.signal;
	if (run->is_read_at_once)
		return NULL;
	health_warn(input.stream.machine);
	if (notes_want(&invocation->notes, NOTE_INFO))
		print_summary(&file);
	return NULL;
}

/* Only a real death by the signal makes a shell's loop stop, and wrappers see success. */
void record_run_pass_on_signal(const struct record_run *run)
{
	if (!run->signal)
		return;
	signal(run->signal, SIG_DFL);
	raise(run->signal);
}
