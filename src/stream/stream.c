#include "stream/stream.h"

/* Calls the optional @function of each stage in a list. */
#define CALL_EACH(stages, function) \
	for (struct stage *stage = (stages); stage; stage = stage->next) \
		if (stage->type->function) \
	TRY(stage->type->function(stage))

struct stream stream_from(struct source *source, const struct notes *notes)
{
	return (struct stream){ .source = source, .input = source->recording, .notes = notes };
}

static void release_stages(struct stage *stage)
{
	for (struct stage *next; stage; stage = next) {
		next = stage->next;
		if (stage->type->release)
			stage->type->release(stage);
		bytes_release(&stage->scratch);
		free(stage);
	}
}

void stream_release(struct stream *stream)
{
	release_stages(stream->stages);
	release_stages(stream->early_stages);
	runtimes_free(stream->runtimes);
	machine_release(&stream->machine);
	recording_release(&stream->output);
	*stream = (struct stream){};
}

struct perch_error *stream_open_machine(struct stream *stream, struct machine_options options)
{
	options.is_live = !stream->source->path;
	options.notes = stream->notes;
	if (stream->source->hook && !options.is_native_only) {
		TRY(runtimes_new(stream->source->hook, stream->notes, &stream->runtimes));
		options.runtimes = runtimes_reader(stream->runtimes);
	}
	return machine_new(&options, stream->input, &stream->machine);
}

struct perch_error *stream_copy_input(struct stream *stream)
{
	return recording_copy(&stream->output, stream->input);
}

static struct perch_error *append(struct stream *stream, struct stage **end,
				  const struct stage_type *type, void *context)
{
	struct stage *stage = NEED(calloc(1, sizeof(*stage) + type->state_size));

	*stage = (struct stage){
		.type = type, .stream = stream, .context = context, .state = stage + 1
	};
	while (*end)
		end = &(*end)->next;
	*end = stage;
	return NULL;
}

struct perch_error *stream_add(struct stream *stream, const struct stage_type *type, void *context)
{
	return append(stream, &stream->stages, type, context);
}

struct perch_error *stream_add_early(struct stream *stream, const struct stage_type *type,
				     void *context)
{
	return append(stream, &stream->early_stages, type, context);
}

struct perch_error *stream_start(struct stream *stream)
{
	stream->request = STREAM_GO_ON;
	CALL_EACH(stream->stages, start);
	CALL_EACH(stream->early_stages, start);
	return NULL;
}

struct perch_error *stages_feed(struct stage *stages, struct batch batch)
{
	return stages && batch.count ? stages->type->feed(stages, batch) : NULL;
}

struct perch_error *stages_idle(struct stage *stages)
{
	CALL_EACH(stages, idle);
	return NULL;
}

struct perch_error *stream_finish(struct stream *stream)
{
	CALL_EACH(stream->stages, finish);
	CALL_EACH(stream->early_stages, finish);
	return NULL;
}
