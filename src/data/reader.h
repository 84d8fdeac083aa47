/* data/reader.h: the records of a perf.data file or stream, in time order. Knows no symbols. */
#pragma once

#include "base/notes.h"
#include "data/batch.h"

struct reader;

struct reader_options {
	const char *path; /* a file, a directory that perf wrote, or "-" for standard input */
	bool in_file_order;
	const struct notes *notes; /* is warned, once each, of whatever could not be read */
	/* Called before a long wait for a pipe, and before the recording changes; may be NULL. */
	struct perch_error *(*catch_up)(void *context);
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
/* The same, except that ordinary samples come in @stored, and leave @batch empty. */
MUST_USE struct perch_error *reader_next_stored(struct reader *reader, struct batch *batch,
						struct stored_batch *stored);
/* For a stored sample that batch_add_sample() refused. Unless *@is_usable, it is left out. */
MUST_USE struct perch_error *reader_parse_sample(struct reader *reader, struct span bytes,
						 uint64_t offset, struct record *record,
						 bool *is_usable);

/* What it takes to work on stored samples. They last as long as the reader. */
struct reader_tools {
	const struct locator *locator;
	struct block_pool *blocks;
	struct pool *workers;
};

struct reader_tools reader_tools(struct reader *reader);
/* The share of the input that is done, from 0 to 1; negative for a pipe. */
double reader_progress(const struct reader *reader);
