#include "stream/stages/write_live.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"

static const uint64_t flush_interval_ns = 50 * NS_PER_MS;
static const uint64_t name_step_ns = 10 * NS_PER_MS;

static struct perch_error *open_writer(struct live_file *file)
{
	return writer_open(
		&(struct writer_options){ .path = file->options.path,
					  .placement = WRITER_AS_IT_GROWS,
					  .compression_level = file->options.compression_level,
					  .notes = file->options.notes },
		&file->writer);
}

static struct perch_error *start(struct stage *stage)
{
	struct recording *output = &stage->stream->output;
	struct live_file *file = stage->context;

	if (!file->has_started)
		TRY(features_describe_host(&output->features, file->options.argv));
	file->has_started = true;
	if (!file->writer)
		TRY(open_writer(file));
	file->part = (struct part_contents){};
	features_remove(&output->features, FEATURE_SAMPLE_TIME);
	return writer_begin(file->writer, output);
}

static struct perch_error *write_samples(struct live_file *file, struct batch batch)
{
	struct part_contents *part = &file->part;
	struct span run = {
		.data = batch.records->bytes.data
	}; /* of samples that lie side by side */

	part->samples += batch.count;
	batch_for_each(record, batch) {
		if (record->sample.time) {
			part->first_time = MIN(part->first_time ?: UINT64_MAX, record->sample.time);
			part->last_time = MAX(part->last_time, record->sample.time);
		}
		if (record->bytes.data != run.data + run.size) {
			TRY(writer_add(file->writer, run));
			run = (struct span){ .data = record->bytes.data };
		}
		run.size += record->bytes.size;
	}
	return writer_add(file->writer, run);
}

static struct perch_error *add_build_id(struct live_file *file, const struct record *map)
{
	struct bytes *entries = &file->build_ids.entries;

	TRY(live_build_ids_add(&file->build_ids, map));
	if (!writer_is_stream(file->writer))
		return NULL;
	TRY(writer_add(file->writer, bytes_span(entries))); /* a pipe has no end to hold them */
	entries->size = 0;
	return NULL;
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	const struct record *first = batch.records;
	struct live_file *file = stage->context;

	if (batch_has_samples(batch))
		return write_samples(file, batch);
	if (first->type == PERF_RECORD_FINISHED_ROUND)
		return writer_end_round(file->writer);
	if (record_maps_code(first->type, first->misc) && !file->options.without_build_ids)
		TRY(add_build_id(file, first));
	return writer_add(file->writer, first->bytes);
}

static struct perch_error *idle(struct stage *stage)
{
	struct live_file *file = stage->context;
	const struct live_file_options *options = &file->options;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - file->flushed_ns >= flush_interval_ns) {
		TRY(writer_flush(file->writer));
		file->flushed_ns = now;
	}
	uint64_t size = writer_sizes(file->writer).file;

	if (options->total_size && file->sizes.file + size >= options->total_size) {
		note(options->notes, NOTE_WARNING, "stopping early: --max-size has been reached");
		stage->stream->request = STREAM_STOP;
	} else if (options->part_size && size >= options->part_size && file->part.samples) {
		stage->stream->request = STREAM_NEW_PART;
	}
	return NULL;
}

/* PATH.YYYYmmddHHMMSSff, with the first hundredth of a second from now on that is free. */
static struct perch_error *find_dated_name(const char *path, char **name)
{
	for (uint64_t when = clock_ns(CLOCK_REALTIME);; when += name_step_ns) {
		time_t seconds = (time_t)(when / NS_PER_SEC);
		char date[32];
		struct tm local;

		strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
		if (asprintf(name, "%s.%s%02u", path, date,
			     (unsigned)(when % NS_PER_SEC / name_step_ns)) < 0) {
			*name = NULL;
			return error_no_memory();
		}
		if (lstat(*name, &(struct stat){}) < 0)
			return NULL;
		free(*name);
	}
}

static struct perch_error *put_part_aside(struct live_file *file)
{
	__auto_type names = &file->part_names;
	AUTO(memory_release) char *name = NULL;

	TRY(find_dated_name(file->options.path, &name));
	if (rename(file->options.path, name) < 0)
		return error_os(errno, NULL, "cannot rename '%s' to '%s'", file->options.path,
				name);
	note(file->options.notes, NOTE_INFO, "wrote %s", name);
	if (!file->options.most_parts)
		return NULL;
	TRY(vec_reserve(names, names->count + 1));
	names->items[names->count++] = TAKE(name);
	if (names->count > file->options.most_parts) {
		unlink(names->items[0]);
		free(names->items[0]);
		memmove(names->items, names->items + 1, --names->count * sizeof(*names->items));
	}
	return NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	struct live_file *file = stage->context;
	struct features *features = &stage->stream->output.features;

	if (file->build_ids.entries.size)
		TRY(features_set(features, FEATURE_BUILD_ID, bytes_span(&file->build_ids.entries),
				 false));
	if (file->part.last_time)
		TRY(features_set_sample_times(features, file->part.first_time,
					      file->part.last_time));
	TRY(writer_finish(file->writer));
	struct writer_sizes sizes = writer_sizes(file->writer);

	file->sizes.records += sizes.records;
	file->sizes.stored_records += sizes.stored_records;
	file->sizes.file += sizes.file;
	file->samples += file->part.samples;
	writer_close(TAKE(file->writer));
	return file->options.dated_names ? put_part_aside(file) : NULL;
}

const struct stage_type write_live_stage = {
	.start = start,
	.feed = feed,
	.idle = idle,
	.finish = finish,
};

struct perch_error *live_file_open(struct live_file *file, const struct live_file_options *options)
{
	file->options = *options;
	TRY(open_writer(file));
	struct stat status;

	if (options->dated_names &&
	    (writer_is_stream(file->writer) ||
	     (lstat(options->path, &status) == 0 && !S_ISREG(status.st_mode))))
		return error_new("give -o the name of an ordinary file",
				 "--switch-output and --timestamp-filename rename their output");
	return NULL;
}

void live_file_release(struct live_file *file)
{
	writer_close(file->writer);
	live_build_ids_release(&file->build_ids);
	vec_for_each(name, &file->part_names)
		free(*name);
	vec_release(&file->part_names);
}
