/* data/reader.h: the records of a perf.data file or stream, in time order. Knows no symbols. */
#pragma once

#include "abi/record.h"
#include "base/notes.h"
#include "data/recording.h"

struct reader;

struct reader_options {
	const char *path; /* a file, a directory that perf wrote, or "-" for standard input */
	bool in_file_order;
	const struct notes *notes; /* is warned, once each, of whatever could not be read */
	/* Called when reader_next() is about to wait for a pipe; may be NULL. */
	struct perch_error *(*before_wait)(void *context);
	void *context;
};

/* One record, in the host's byte order and uncompressed. It lasts until the next is read. */
struct item {
	struct record record;
	const struct recorded_event *event; /* NULL for a tool's record */
	struct span payload;	 /* what follows TRACING_DATA and AUXTRACE outside their size */
	uint64_t offset;	 /* in the file; for a compressed record, that of its container */
	uint64_t likely_next_ip; /* a guess, for prefetching */
	bool is_still_foreign;	 /* a body of unknown layout, from a foreign recording */
};

/*
 * Reads the header or, of a stream, the leading records that stand for it. Those, and the
 * COMPRESSED containers, are applied by the reader and handed out too, so that they can be counted.
 */
MUST_USE struct perch_error *reader_open(const struct reader_options *options, struct reader **out);
void reader_close(struct reader *reader);
DEFINE_RELEASE(reader_release, struct reader *, reader_close)

/* It has at least one event. */
struct recording *reader_recording(struct reader *reader);
const char *reader_path(const struct reader *reader);
/* Sets *@item to NULL at the end. A cut or unreadable tail is a warning and an end, no error. */
MUST_USE struct perch_error *reader_next(struct reader *reader, const struct item **item);
/* The share of the input that is done, from 0 to 1; negative for a pipe. */
double reader_progress(const struct reader *reader);
