#include "cli/source_args.h"

struct perch_error *source_args_parse(struct source_args *source, void *args,
				      struct invocation *invocation)
{
	const struct target_options *target = &source->record.live.session.target;

	record_args_begin(&source->record, invocation);
	memcpy(source->untouched, &source->record, sizeof(source->untouched));
	TRY(command_parse(invocation, args));
	command_set_verbosity(invocation, &source->input.verbosity);
	source->is_live = invocation->argv[0] ||
			  (!source->input.path &&
			   (target->pids || target->tids || target->cpus || target->all_cpus));
	return NULL;
}

struct perch_error *source_args_refuse_recording(void)
{
	return error_new("give a command to record and no -i, or leave it out",
			 "an option for recording was given, but a recording is being read");
}

struct perch_error *source_args_complete(struct source_args *source, struct invocation *invocation)
{
	const void *record = &source->record;

	if (source->is_live && source->input.path)
		return command_misused(invocation,
				       error_new("leave one of them out",
						 "-i reads a recording, and '%s' would make one",
						 invocation->argv[0]));
	if (source->is_live)
		return record_args_complete(&source->record, invocation);
	if (memcmp(record, source->untouched, sizeof(source->untouched)) != 0)
		return command_misused(invocation, source_args_refuse_recording());
	return NULL;
}

struct perch_error *source_args_open(struct source_args *source, void *args,
				     struct invocation *invocation, struct input *input)
{
	struct session_options *session = &source->record.live.session;

	TRY(source_args_parse(source, args, invocation));
	TRY(source_args_complete(source, invocation));
	if (!source->is_live)
		return input_open(input, invocation, &source->input, false);
	session->sampling.with_cpu = session->command_output_to_stderr = true;
	return input_open_live(input, invocation, &source->record);
}

void source_args_release(void *source)
{
	record_args_release(&((struct source_args *)source)->record);
}
