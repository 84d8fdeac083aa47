#include "stream/file_source.h"

static struct perch_error *catch_up(void *context)
{
	const struct file_source *file = context;

	return file->stream ? stages_idle(file->stream->stages) : NULL;
}

static struct perch_error *feed_all(struct file_source *file, struct stream *stream)
{
	for (;;) {
		struct stored_batch stored = {};
		struct batch batch;
		struct perch_error *error = reader_next_stored(
			file->reader, &batch, stream->takes_stored ? &stored : NULL);

		if (error) { /* what came before it is still shown */
			error_free(stages_idle(stream->stages));
			return error;
		}
		if (!stored.count && !batch.count)
			return NULL;
		TRY(stored.count ? stream->stages->type->feed_stored(stream->stages, stored)
				 : stages_feed(stream->stages, batch));
	}
}

static struct perch_error *run(struct source *source, struct stream *stream)
{
	struct file_source *file = (struct file_source *)source;

	TRY(stream_start(stream));
	file->stream = stream;
	TRY(feed_all(file, stream));
	return stream_finish(stream);
}

struct perch_error *file_source_open(struct file_source *file, struct reader_options options)
{
	options.catch_up = catch_up;
	options.context = file;
	TRY(reader_open(&options, &file->reader));
	file->source = (struct source){ .recording = reader_recording(file->reader),
					.path = reader_path(file->reader),
					.run = run };
	return NULL;
}

void file_source_release(struct file_source *file)
{
	reader_close(TAKE(file->reader));
}
