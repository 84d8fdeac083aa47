/* data/writer.h: writes perf.data, as a file or a stream, that perf 6.1 and later read. */
#pragma once

#include "data/recording.h"

struct writer;

enum writer_placement {
	/* In place from writer_begin() on, so that a kill loses little. An older file becomes .old.
	 */
	WRITER_AS_IT_GROWS,
	/* Appears at writer_finish(), or never. */
	WRITER_WHEN_WHOLE,
};

struct writer_options {
	const char *path; /* "-", or anything that cannot seek, gets a stream */
	enum writer_placement placement;
	bool swap; /* the other byte order, which the caller's records must be in already */
	int compression_level; /* zstd's; 0 for none */
};

/* Finds out whether the path can be written, and leaves what is there untouched. */
MUST_USE struct perch_error *writer_open(const struct writer_options *options,
					 struct writer **writer);
void writer_close(struct writer *writer);
DEFINE_RELEASE(writer_release, struct writer *, writer_close)

bool writer_is_stream(const struct writer *writer);
/* Writes the events and, to a stream, the features. @recording must outlive the writer. */
MUST_USE struct perch_error *writer_begin(struct writer *writer, struct recording *recording);
/* Buffers one or more whole records. */
MUST_USE struct perch_error *writer_add(struct writer *writer, struct span records);
/* Adds FINISHED_ROUND, if anything came since the last. */
MUST_USE struct perch_error *writer_end_round(struct writer *writer);
/* After this, all that was added can be read back even if we are killed. */
MUST_USE struct perch_error *writer_flush(struct writer *writer);
/* Adds a file's features as they now are. After a failure, what was written stays readable. */
MUST_USE struct perch_error *writer_finish(struct writer *writer);

struct writer_sizes {
	uint64_t records, stored_records, file; /* in bytes: before and after compression; in all */
};

struct writer_sizes writer_sizes(const struct writer *writer);
