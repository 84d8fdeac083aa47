/* api/reader.c: walks the samples of a recording, or writes a changed copy of it. */
#include <errno.h>
#include <perch/reader.h>

#include "api/caller.h"
#include "api/sample.h"
#include "machine/health.h"
#include "stream/file_source.h"
#include "stream/rewrite.h"
#include "stream/stages/analyze.h"

struct perch_reader {
	struct warnings warnings;
	struct arena arena;
	struct file_source file;
	struct stream stream;
	struct perch_sample sample;
	const struct record *awaited; /* the sample that a rewrite has just fed the machine */
};

void perch_reader_close(struct perch_reader *reader)
{
	if (!reader)
		return;
	public_sample_release(&reader->sample);
	stream_release(&reader->stream);
	file_source_release(&reader->file);
	arena_release(&reader->arena);
	warnings_release(&reader->warnings);
	free(reader);
}

static struct perch_error *open_file(struct perch_reader *reader, const char *path,
				     const struct perch_reader_opts *options)
{
	const char *symfs =
		options->symfs ? NEED(arena_strdup(&reader->arena, options->symfs)) : NULL;
	struct reader_options reading = { .path = NEED(arena_strdup(&reader->arena, path)),
					  .notes = &reader->warnings.notes };

	TRY(file_source_open(&reader->file, reading));
	reader->stream = stream_from(&reader->file.source, reading.notes);
	reader->sample.with_lines = options->flags & PERCH_WITH_LINES;
	return public_sample_open(&reader->sample, &reader->stream, symfs);
}

DEFINE_RELEASE(handle_release, struct perch_reader *, perch_reader_close)

struct perch_error *perch_reader_open(const char *path, const struct perch_reader_opts *opts,
				      struct perch_reader **opened)
{
	struct perch_reader_opts options;

	TRY(caller_must_give(path, "path"));
	TRY(caller_options(&options, sizeof(options), opts, PERCH_WITH_LINES));
	AUTO(handle_release) struct perch_reader *reader = NEED(calloc(1, sizeof(*reader)));

	warnings_open(&reader->warnings, &options);
	TRY(warnings_deliver(&reader->warnings, open_file(reader, path, &options)));
	*opened = TAKE(reader);
	return NULL;
}

static struct perch_error *claim(struct perch_reader *reader, perch_sample_fn *on_sample,
				 void *context)
{
	TRY(caller_must_give(on_sample, "callback"));
	if (reader->sample.callback)
		return error_with_code(EALREADY,
				       error_new("open it again", "'%s' has been read already",
						 reader->file.source.path));
	reader->sample.callback = on_sample;
	reader->sample.context = context;
	return NULL;
}

static struct perch_error *walk(struct perch_reader *reader)
{
	struct analyzer analyzer = { .analysis = public_sample_analysis(&reader->sample) };

	TRY(stream_add(&reader->stream, &analyze_stage, &analyzer));
	TRY(stream_run(&reader->stream));
	health_warn(reader->stream.machine);
	return NULL;
}

struct perch_error *perch_reader_walk(struct perch_reader *reader, perch_sample_fn *on_sample,
				      void *context)
{
	TRY(claim(reader, on_sample, context));
	return warnings_deliver(&reader->warnings, walk(reader));
}

static struct perch_error *show_awaited(void *state, const struct resolved_batch *batch)
{
	struct perch_reader *reader = state;

	if (batch->samples->record != reader->awaited)
		return NULL;
	reader->awaited = NULL;
	return public_sample_show(&reader->sample, batch->samples);
}

static struct perch_error *edit(void *context, struct record *record, bool *is_kept)
{
	struct perch_reader *reader = context;
	static const struct analysis_type type = { .add = show_awaited };
	const struct analysis analysis = { .type = &type, .state = reader };
	struct record original = *record;
	struct recorded_event without_reading;

	if (record->type != PERF_RECORD_SAMPLE || !record->event)
		return machine_feed(reader->sample.machine, batch_of(record), &analysis);
	/* A record is one sample here, however many counters it has read. */
	if (record->event->attr.sample_type & PERF_SAMPLE_READ) {
		without_reading = *record->event;
		without_reading.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
		original.event = &without_reading;
	}
	reader->sample.editable = record;
	reader->awaited = &original;
	struct perch_error *error =
		machine_feed(reader->sample.machine, batch_of(&original), &analysis);

	if (TAKE(reader->awaited) && !error)
		return error_new(NULL, "'%s' has a damaged call chain", reader->file.source.path);
	*is_kept = !reader->sample.is_dropped;
	return error;
}

static struct perch_error *copy_edited(struct perch_reader *reader, const char *path)
{
	struct rewrite_options options = { .output_path = path, .editor = { edit, reader } };
	AUTO(stream_release)
	struct stream stream = stream_from(&reader->file.source, &reader->warnings.notes);

	TRY(rewrite_run(&stream, &options));
	/* What the recording lacks, its copy lacks too, and says so itself. Names are ours. */
	if (reader->sample.shown.count)
		health_warn(reader->sample.machine);
	return NULL;
}

struct perch_error *perch_reader_rewrite(struct perch_reader *reader, const char *path,
					 perch_sample_fn *on_sample, void *context)
{
	TRY(caller_must_give(path, "path"));
	TRY(claim(reader, on_sample, context));
	return warnings_deliver(&reader->warnings, copy_edited(reader, path));
}
