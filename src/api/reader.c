/* api/reader.c: walks the samples of a recording, or writes a changed copy of it. */
#include <errno.h>
#include <perch/reader.h>

#include "api/caller.h"
#include "api/sample.h"
#include "stream/rewrite.h"

struct perch_reader {
	struct warnings warnings;
	struct arena arena;
	struct reader *file;
	struct symbols *symbols;
	struct perch_sample sample;   /* its profile is ours */
	const struct record *awaited; /* the sample that a rewrite has just given the profile */
};

void perch_reader_close(struct perch_reader *reader)
{
	if (!reader)
		return;
	public_sample_release(&reader->sample);
	machine_release(&reader->sample.machine);
	symbols_release(&reader->symbols);
	reader_release(&reader->file);
	arena_release(&reader->arena);
	warnings_release(&reader->warnings);
	free(reader);
}

static struct perch_error *open_file(struct perch_reader *reader, const char *path,
				     const struct perch_reader_opts *options)
{
	const struct notes *notes = &reader->warnings.notes;
	struct reader_options reading = { .path = NEED(arena_strdup(&reader->arena, path)),
					  .notes = notes };

	TRY(reader_open(&reading, &reader->file));
	const struct recording *recording = reader_recording(reader->file);
	struct symbols_options naming = machine_naming(recording, notes);
	struct machine_options profiling = { .with_stacks = true,
					     .marks_cuts = true,
					     .shows_lines = options->flags & PERCH_WITH_LINES,
					     .notes = notes };

	if (options->symfs)
		naming.symfs = NEED(arena_strdup(&reader->arena, options->symfs));
	reader->sample.with_lines = profiling.shows_lines;
	TRY(symbols_new(&naming, &reader->symbols));
	return machine_new(&profiling, recording, reader->symbols, &reader->sample.machine);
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
						 reader_path(reader->file)));
	reader->sample.callback = on_sample;
	reader->sample.context = context;
	return NULL;
}

static struct perch_error *walk(struct perch_reader *reader)
{
	const struct machine_sink sink = { .sample = public_sample_show,
					   .context = &reader->sample };
	struct machine *machine = reader->sample.machine;

	for (const struct record *record;;) {
		TRY(reader_next(reader->file, &record));
		if (!record)
			break;
		TRY(machine_feed(machine, record, &sink));
	}
	TRY(machine_finish(machine, &sink));
	machine_warn(machine);
	return NULL;
}

struct perch_error *perch_reader_walk(struct perch_reader *reader, perch_sample_fn *on_sample,
				      void *context)
{
	TRY(claim(reader, on_sample, context));
	return warnings_deliver(&reader->warnings, walk(reader));
}

static struct perch_error *show_awaited(void *context, const struct resolved_sample *found)
{
	struct perch_reader *reader = context;

	if (found->record != reader->awaited)
		return NULL;
	reader->awaited = NULL;
	return public_sample_show(&reader->sample, found);
}

static struct perch_error *edit(void *context, struct record *record, bool *is_kept)
{
	struct perch_reader *reader = context;
	const struct machine_sink sink = { .sample = show_awaited, .context = reader };
	struct record original = *record;
	struct recorded_event without_reading;

	if (record->type != PERF_RECORD_SAMPLE || !record->event)
		return machine_feed(reader->sample.machine, record, &sink);
	/* A record is one sample here, however many counters it has read. */
	if (record->event->attr.sample_type & PERF_SAMPLE_READ) {
		without_reading = *record->event;
		without_reading.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
		original.event = &without_reading;
	}
	reader->sample.editable = record;
	reader->awaited = &original;
	struct perch_error *error = machine_feed(reader->sample.machine, &original, &sink);

	if (TAKE(reader->awaited) && !error)
		return error_new(NULL, "'%s' has a damaged call chain", reader_path(reader->file));
	*is_kept = !reader->sample.is_dropped;
	return error;
}

static struct perch_error *copy_edited(struct perch_reader *reader, const char *path)
{
	const struct rewrite_options options = { .input_path = reader_path(reader->file),
						 .output_path = path,
						 .editor = { edit, reader },
						 .notes = &reader->warnings.notes };
	AUTO(rewrite_release) struct rewrite *rewrite = NULL;

	TRY(rewrite_new(&options, reader_recording(reader->file), &rewrite));
	for (const struct record *record;;) {
		TRY(reader_next(reader->file, &record));
		if (!record)
			break;
		TRY(rewrite_feed(rewrite, record));
	}
	TRY(rewrite_finish(rewrite));
	/* What the recording lacks, its copy lacks too, and says so itself. Names are ours. */
	if (reader->sample.shown.count)
		machine_warn(reader->sample.machine);
	return NULL;
}

struct perch_error *perch_reader_rewrite(struct perch_reader *reader, const char *path,
					 perch_sample_fn *on_sample, void *context)
{
	TRY(caller_must_give(path, "path"));
	TRY(claim(reader, on_sample, context));
	return warnings_deliver(&reader->warnings, copy_edited(reader, path));
}
