#include "stream/rewrite.h"

#include "arch/arch.h"
#include "data/output_claim.h"
#include "machine/health.h"
#include "stream/stages/embed_symbols.h"
#include "stream/stages/rewriting.h"
#include "stream/stages/unwind.h"

static struct perch_error *check_unwinding(const struct stream *stream)
{
	const char *arch_name = features_text(&stream->input->features, FEATURE_ARCH);

	if (!unwind_has_work(stream->input))
		note(stream->notes, NOTE_INFO,
		     "the recording has no copies of the stack to unwind");
	else if (arch_name && !arch_can_unwind(arch_from_name(arch_name)))
		return error_new("leave out --unwind", "cannot unwind the stacks of %s", arch_name);
	return NULL;
}

static struct perch_error *open_machine(struct stream *stream,
					const struct rewrite_options *options)
{
	if (options->unwinds)
		TRY(check_unwinding(stream));
	return stream_open_machine(
		stream, (struct machine_options){ .callchains = CALLCHAIN_AS_RECORDED,
						  .naming.symfs = options->symfs,
						  .without_names = !options->stores_names });
}

struct perch_error *rewrite_run(struct stream *stream, struct rewrite_options *options)
{
	const struct output_inputs inputs = { .paths = { stream->source->path } };
	AUTO(output_claim_release) struct output_claim *claim = NULL;
	bool needs_machine = options->unwinds || options->stores_names;
	struct unwind_options unwinding = { .keeps_copies = !options->unwinds };
	struct embed_options embedding = { .detail = FRAME_SYMBOL };
	const struct {
		bool is_wanted;
		const struct stage_type *type;
		void *context;
	} stages[] = {
		{ options->merges_sched_stat, &sched_stat_stage, options },
		{ filter_args_choose(&options->cut), &cut_stage, options },
		{ options->adds_hit_build_ids || options->adds_all_build_ids, &build_ids_stage,
		  options },
		{ needs_machine, &unwind_stage, &unwinding },
		{ options->stores_names, &embed_symbols_stage, &embedding },
		{ options->for_old_readers, &compat_stage, options },
		{ options->for_old_readers || options->editor.edit, &join_stage, options },
		{ options->editor.edit, &edit_stage, options },
		{ true, &write_copy_stage, options },
	};

	TRY(output_claim_take(options->output_path, OUTPUT_RECORDING, &inputs, &claim));
	TRY(stream_copy_input(stream));
	if (needs_machine)
		TRY(open_machine(stream, options));
	for (size_t i = 0; i < COUNT_OF(stages); i++)
		if (stages[i].is_wanted)
			TRY(stream_add(stream, stages[i].type, stages[i].context));
	TRY(stream_run(stream));
	if (needs_machine)
		health_warn(stream->machine);
	return NULL;
}
