/* stream/stages/write_live.c: the sink that writes perf.data, as one file, several or a stream. */
#include "stream/stages/write_live.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"

static const uint64_t flush_interval_ns = 50 * NS_PER_MS;
static const uint64_t name_step_ns = 10 * NS_PER_MS;

static struct perch_error *open_writer(struct file_sink *file)
{
	return writer_open(
		&(struct writer_options){ .path = file->options.path,
					  .placement = WRITER_AS_IT_GROWS,
					  .compression_level = file->options.compression_level,
					  .notes = file->options.notes },
		&file->writer);
}

static struct perch_error *begin(void *context, struct recording *recording)
{
	struct file_sink *file = context;

	if (!file->recording)
		TRY(features_describe_host(&recording->features, file->options.argv));
	if (!file->writer)
		TRY(open_writer(file));
	file->recording = recording;
	TRY(locator_update(&file->locator, recording));
	file->part = (struct part_contents){};
	features_remove(&recording->features, FEATURE_SAMPLE_TIME);
	return writer_begin(file->writer, recording);
}

static void note_time(struct file_sink *file, const struct live_record *sample)
{
	struct part_contents *part = &file->part;
	struct record record;

	if (!live_record_parse(&file->locator, sample, &record) || !record.sample.time)
		return;
	part->first_time = MIN(part->first_time ?: UINT64_MAX, record.sample.time);
	part->last_time = MAX(part->last_time, record.sample.time);
}

/* One ring's records are in time order, so of their samples only the outer two are parsed. */
static struct perch_error *survey(struct file_sink *file, struct span records)
{
	struct live_record last_sample = {};
	struct record record;

	for (struct live_record live; live_record_next(&records, &live);) {
		if (likely(live.header.type == PERF_RECORD_SAMPLE)) {
			if (!last_sample.bytes.size)
				note_time(file, &live);
			last_sample = live;
			file->part.samples++;
		} else if (record_maps_code(live.header.type, live.header.misc) &&
			   !file->options.without_build_ids &&
			   live_record_parse(&file->locator, &live, &record)) {
			TRY(dsos_add(&file->dsos, &record));
		}
	}
	if (last_sample.bytes.size)
		note_time(file, &last_sample);
	return NULL;
}

static struct perch_error *add(void *context, struct span records)
{
	struct file_sink *file = context;

	TRY(survey(file, records));
	if (writer_is_stream(file->writer)) { /* it has no end to hold them */
		TRY(writer_add(file->writer, bytes_span(&file->dsos.entries)));
		file->dsos.entries.size = 0;
	}
	return writer_add(file->writer, records);
}

static struct perch_error *pause_writing(void *context, bool ends_round, enum sink_wish *wish)
{
	struct file_sink *file = context;
	const struct file_sink_options *options = &file->options;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (ends_round)
		TRY(writer_end_round(file->writer));
	if (now - file->flushed_ns >= flush_interval_ns) {
		TRY(writer_flush(file->writer));
		file->flushed_ns = now;
	}
	uint64_t size = writer_sizes(file->writer).file;

	if (options->part_size && size >= options->part_size && file->part.samples)
		*wish = SINK_NEW_PART;
	if (options->total_size && file->sizes.file + size >= options->total_size) {
		note(options->notes, NOTE_WARNING, "stopping early: --max-size has been reached");
		*wish = SINK_STOP;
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

static struct perch_error *put_part_aside(struct file_sink *file)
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

static struct perch_error *finish(void *context)
{
	struct file_sink *file = context;
	struct features *features = &file->recording->features;

	if (file->dsos.entries.size)
		TRY(features_set(features, FEATURE_BUILD_ID, bytes_span(&file->dsos.entries),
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

struct perch_error *file_sink_open(struct file_sink *file, const struct file_sink_options *options,
				   struct sink *sink)
{
	file->options = *options;
	*sink = (struct sink){ .begin = begin,
			       .add = add,
			       .pause = pause_writing,
			       .finish = finish,
			       .context = file };
	TRY(open_writer(file));
	struct stat status;

	if (options->dated_names &&
	    (writer_is_stream(file->writer) ||
	     (lstat(options->path, &status) == 0 && !S_ISREG(status.st_mode))))
		return error_new("give -o the name of an ordinary file",
				 "--switch-output and --timestamp-filename rename their output");
	return NULL;
}

void file_sink_release(struct file_sink *file)
{
	writer_close(file->writer);
	dsos_release(&file->dsos);
	vec_release(&file->locator.times);
	vec_for_each(name, &file->part_names)
		free(*name);
	vec_release(&file->part_names);
}
