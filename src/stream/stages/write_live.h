/* stream/stages/write_live.h: writes a live recording, as one file, several parts or a pipe. */
#pragma once

#include "data/writer.h"
#include "stream/stages/live_build_ids.h"
#include "stream/stream.h"

struct live_file_options {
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

/* The stage's context. A zeroed one is closed. */
struct live_file {
	struct live_file_options options;
	struct writer *writer;
	bool has_started;
	struct live_build_ids build_ids;
	uint64_t flushed_ns;
	struct part_contents {
		uint64_t samples, first_time, last_time;
	} part;
	VEC(char *) part_names;	   /* those that are kept, with most_parts */
	struct writer_sizes sizes; /* of the finished parts */
	uint64_t samples;
};

/* Finds out whether the path can be written, and leaves what is there untouched. */
MUST_USE struct perch_error *live_file_open(struct live_file *file,
					    const struct live_file_options *options);
void live_file_release(struct live_file *file);

/* It may be an early stage: records need not come in time order. */
extern const struct stage_type write_live_stage;
