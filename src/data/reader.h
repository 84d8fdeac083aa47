/* data/reader.h: the records of a perf.data file or stream, in time order. Knows no symbols. */
#pragma once

#include "base/notes.h"
#include "data/batch.h"

struct reader;

struct reader_options {
	const char *path; /* a file, a directory that perf wrote, or "-" for standard input */
	bool in_file_order;
	const struct notes *notes; /* is warned, once each, of whatever could not be read */
	/* Called when reader_next() is about to wait for a pipe; may be NULL. */
	struct perch_error *(*before_wait)(void *context);
	void *context;
};

/*
 * Reads the header or, of a pipe, the leading records that stand for it. reader_next() still gives
 * those, and the COMPRESSED containers, so that they can be counted.
 */
MUST_USE struct perch_error *reader_open(const struct reader_options *options, struct reader **out);
void reader_close(struct reader *reader);
DEFINE_RELEASE(reader_release, struct reader *, reader_close)

/* It has at least one event. */
struct recording *reader_recording(struct reader *reader);
const char *reader_path(const struct reader *reader);
/*
 * The next records, which last until the next call; an empty batch at the end. A cut or unreadable
 * tail is a warning and an end, not an error.
 */
MUST_USE struct perch_error *reader_next(struct reader *reader, struct batch *batch);
/* The share of the input that is done, from 0 to 1; negative for a pipe. */
double reader_progress(const struct reader *reader);
