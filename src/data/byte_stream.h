/*
 * data/byte_stream.h: the bytes of a recording, from a file or a pipe.
 *
 * Files are read and not mapped, so one that shrinks meanwhile merely ends early. A second thread
 * reads ahead in a large one, which hides the cost of the copy.
 */
#pragma once

#include <time.h>

#include "data/feed.h"

struct source {
	const char *name; /* for messages: the path in quotes, or "standard input" */
	int fd;
	bool is_file;		  /* otherwise it can only be read from front to back */
	uint64_t size;		  /* of a file */
	struct timespec modified; /* of a file */
	uint64_t next, end;	  /* the offsets of the bytes that are still to be fed */
	struct block_pool *pool;
	struct read_ahead *ahead;
	struct perch_error *(*before_wait)(void *context); /* for a pipe; may be NULL */
	void *context;
};

/* Call source_close() even if this fails. */
MUST_USE struct perch_error *source_open(struct source *source, const char *path,
					 struct block_pool *pool);
void source_close(struct source *source);

/* Appends @size bytes, or as many as there are. Of a pipe, it takes the next ones. */
MUST_USE struct perch_error *source_read(struct source *source, uint64_t offset, uint64_t size,
					 struct bytes *bytes);
/* Turns a pipe into a temporary file. @start is all that was read from it. */
MUST_USE struct perch_error *source_spool(struct source *source, struct span start);

/* Chooses what source_feed() gives. */
void source_select(struct source *source, uint64_t start, uint64_t end);
/* Starts the second thread, if it is worth it. Call it before the first source_feed(). */
MUST_USE struct perch_error *source_read_ahead(struct source *source);
/* Adds bytes to @feed, waiting for some but not for many; none at the end. */
MUST_USE struct perch_error *source_feed(struct source *source, struct feed *feed);
