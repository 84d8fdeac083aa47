#include "cli/filter_options.h"

#include <sys/stat.h>

#include "base/text.h"
#include "machine/waits.h"

#define ARGS struct filter_args

const struct option task_filter_options[] = {
	{ 'c', "comms", FIELD(comms), .value_name = "NAME,...",
	  .help = "keep the samples of threads with these names; file://PATH reads a list" },
	{ 0, "pid", FIELD(pids), .value_name = "PID,...",
	  .help = "keep the samples of these processes" },
	{ 0, "tid", FIELD(tids), .value_name = "TID,...",
	  .help = "keep the samples of these threads" },
	{ 'C', "cpu", FIELD(cpus), .value_name = "CPU,...",
	  .help = "keep the samples taken on these CPUs" },
	{ 0, "time", FIELD(times), .value_name = "RANGE",
	  .help = "keep the samples of START,END in seconds, or of a share: 10%/2, 0%-25%" },
	{},
};

const struct option filter_options[] = {
	{ .kind = OPTION_GROUP, .group = task_filter_options },
	{ 'd', "dsos", FIELD(dsos), .value_name = "NAME,...",
	  .help = "keep the samples that hit these binaries" },
	{ 'S', "symbols", FIELD(symbols), .value_name = "NAME,...",
	  .help = "keep the samples that hit these functions or hexadecimal addresses" },
	{ 0, "addr-range", FIELD(address_range), .value_name = "BYTES",
	  .help = "let each address of --symbols stand for this many bytes" },
	{},
};

/* Widens its context, a struct time_range, to take in each sample. */
static struct perch_error *widen_times(struct stage *stage, struct batch batch)
{
	struct time_range *times = stage->context;

	batch_for_each(record, batch) {
		const struct sample *sample = &record->sample;
		bool is_wait = record->event && record->event->is_wait;

		if (record->type != PERF_RECORD_SAMPLE || (is_wait && wait_is_undated(sample)))
			continue;
		times->first = MIN(times->first, is_wait ? wait_start(sample->time, sample->period)
							 : sample->time);
		times->last = MAX(times->last, sample->time);
	}
	return NULL;
}

static struct perch_error *read_times(const char *path, struct features *features)
{
	static const struct stage_type widen_stage = { .feed = widen_times };
	AUTO(file_source_release) struct file_source file = {};
	struct time_range times = { .first = UINT64_MAX };

	TRY(file_source_open(&file,
			     (struct reader_options){ .path = path, .in_file_order = true }));
	AUTO(stream_release) struct stream stream = stream_from(&file.source, NULL);

	TRY(stream_add(&stream, &widen_stage, &times));
	TRY(stream_run(&stream));
	return features_set_sample_times(features, MIN(times.first, times.last), times.last);
}

struct perch_error *filter_find_times(const struct filter_args *args, struct input *input)
{
	struct features *features = &input->recording->features;
	uint64_t first, last;
	struct stat status;

	if (!args->times || !strchr(args->times, '%') || !input->path ||
	    (features_sample_times(features, &first, &last) && last &&
	     !recording_has_waits(input->recording)) ||
	    text_equals(input->path, "-") || stat(input->path, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return NULL;
	return read_times(input->path, features);
}
