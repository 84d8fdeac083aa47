/* stream/stages/write_live.h: the sink that writes perf.data, as one file, several or a stream. */
#pragma once

#include "data/writer.h"
#include "stream/stages/live_build_ids.h"

struct file_sink_options {
	const char *path;
	int compression_level;
	char *const *argv; /* the command line, for the header */
	bool without_build_ids;
	bool dated_names;    /* a finished part gets the time added to its name */
	uint64_t most_parts; /* older ones are deleted; 0 for no limit */
	uint64_t part_size;  /* a part ends once it is this large; 0 for no limit */
	uint64_t total_size; /* and so does the recording */
	const struct notes *notes;
};

/* A zeroed one is closed. */
struct file_sink {
	struct file_sink_options options;
	struct writer *writer;
	struct recording *recording;
	struct locator locator;
	struct dsos dsos;
	uint64_t flushed_ns;
	struct part_contents {
		uint64_t samples, first_time, last_time;
	} part;
	VEC(char *) part_names;	   /* those that are kept, with most_parts */
	struct writer_sizes sizes; /* of the finished parts */
	uint64_t samples;
};

/* Finds out whether the path can be written, and leaves what is there untouched. */
MUST_USE struct perch_error *file_sink_open(struct file_sink *file,
					    const struct file_sink_options *options,
					    struct sink *sink);
void file_sink_release(struct file_sink *file);
