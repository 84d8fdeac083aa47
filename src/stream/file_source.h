/* stream/file_source.h: the source that reads perf.data, from a file, a directory or a pipe. */
#pragma once

#include "data/reader.h"
#include "stream/stream.h"

/* It must not move once it is open. A zeroed one is closed. */
struct file_source {
	struct source source;
	struct reader *reader;
	struct stream *stream; /* while it runs */
};

/* Reads the header. The options' catch_up() is the source's own. */
MUST_USE struct perch_error *file_source_open(struct file_source *file,
					      struct reader_options options);
void file_source_release(struct file_source *file);
