#include "stream/file_source.h"

static struct perch_error *before_wait(void *context)
{
	const struct file_source *file = context;

	return file->stream ? stages_idle(file->stream->stages) : NULL;
}

static struct perch_error *run(struct source *source, struct stream *stream)
{
	struct file_source *file = (struct file_source *)source;
	struct batch batch;

	TRY(stream_start(stream));
	file->stream = stream;
	do {
		TRY(reader_next(file->reader, &batch));
		TRY(stages_feed(stream->stages, batch));
	} while (batch.count);
	return stream_finish(stream);
}

struct perch_error *file_source_open(struct file_source *file, struct reader_options options)
{
	options.before_wait = before_wait;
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
