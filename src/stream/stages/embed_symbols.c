#include "stream/stages/embed_symbols.h"

struct embed_state {
	size_t frames_named;
};

static bool is_live(const struct stage *stage)
{
	return !stage->stream->source->path;
}

static struct perch_error *start(struct stage *stage)
{
	if (is_live(stage)) /* they are those of the part before */
		features_remove(&stage->stream->output.features, FEATURE_PERCH);
	return NULL;
}

/* A file can be overwritten in place, so its frames are named now; the rest wait for the end. */
static struct perch_error *idle(struct stage *stage)
{
	const struct embed_options *options = stage->context;
	struct machine *machine = stage->stream->machine;
	struct embed_state *state = stage->state;

	for (; is_live(stage) && state->frames_named < machine_frame_count(machine);
	     state->frames_named++) {
		const struct dso *dso = machine_frame(machine, state->frames_named)->dso;

		if (dso && dso->key.kind == DSO_FILE)
			TRY(machine_name_frame(machine, state->frames_named, options->detail));
	}
	return NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	const struct embed_options *options = stage->context;
	struct stream *stream = stage->stream;
	struct perch_error *error =
		machine_store_names(stream->machine, options->detail, &stream->output.features);

	if (!error || !is_live(stage))
		return error;
	/* The samples are worth more than their names, which may yet be found on disk. */
	note(stream->notes, NOTE_WARNING, "the recording will hold no names: %s", error->message);
	error_free(error);
	return NULL;
}

const struct stage_type embed_symbols_stage = {
	.state_size = sizeof(struct embed_state),
	.start = start,
	.feed = stage_pass,
	.idle = idle,
	.finish = finish,
};
