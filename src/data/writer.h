/* data/writer.h: writes perf.data, as a file or a pipe-mode stream, for perf 6.1 and later. */
#pragma once

#include "base/notes.h"
#include "data/recording.h"

struct writer;

/* When the file takes its name. An older file of that name then becomes NAME.old. */
enum writer_placement {
	WRITER_AS_IT_GROWS, /* at writer_begin(), so that a kill loses little */
	WRITER_WHEN_WHOLE,  /* at writer_finish(), or never */
};

struct writer_options {
	const char *path; /* "-", or anything that cannot seek, gets a stream */
	enum writer_placement placement;
	/* Write in the other byte order. Records and features must be converted already. */
	bool swap;
	int compression_level;	/* zstd's; 0 for none */
	bool features_as_given; /* otherwise writer_begin() calls event_features_store() */
	/* With WRITER_AS_IT_GROWS: take the name only at writer_take_name(). */
	bool waits_for_name;
	const struct notes *notes;
};

/*
 * Finds out whether the path can be written, and leaves what is there untouched. The caller holds
 * an output_claim on it.
 */
MUST_USE struct perch_error *writer_open(const struct writer_options *options,
					 struct writer **writer);
void writer_close(struct writer *writer);
DEFINE_RELEASE(writer_release, struct writer *, writer_close)

bool writer_is_stream(const struct writer *writer);
/* Writes the events and, to a stream, the features. @recording must outlive the writer. */
MUST_USE struct perch_error *writer_begin(struct writer *writer, struct recording *recording);
/* For waits_for_name. It does nothing the second time, and writer_finish() implies it. */
MUST_USE struct perch_error *writer_take_name(struct writer *writer);
/* Buffers one or more whole records. */
MUST_USE struct perch_error *writer_add(struct writer *writer, struct span records);
/* For a record that must stay outside compression, as one with a @payload must. */
MUST_USE struct perch_error *writer_add_uncompressed(struct writer *writer, struct span record,
						     struct span payload);
/* Adds FINISHED_ROUND, if anything came since the last. */
MUST_USE struct perch_error *writer_end_round(struct writer *writer);
/* After this, all that was added can be read back even if we are killed. */
MUST_USE struct perch_error *writer_flush(struct writer *writer);
/*
 * Adds a file's features as they now are, or a stream's end mark. Once any call has failed, so do
 * all later ones. A file that has its name already then ends at the last record that fitted.
 */
MUST_USE struct perch_error *writer_finish(struct writer *writer);

struct writer_sizes {
	/* In bytes: the records before and after compression, and the whole file. */
	uint64_t records, stored_records, file;
};

struct writer_sizes writer_sizes(const struct writer *writer);
