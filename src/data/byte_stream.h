/*
 * data/byte_stream.h: the bytes of a recording, from a file or a pipe.
 *
 * Files are read and not mapped, so one that shrinks meanwhile merely ends early. A second thread
 * reads ahead in a large one, which hides the cost of the copy.
 */
#pragma once

#include <time.h>

#include "base/queue.h"
#include "data/feed.h"

struct byte_stream {
	const char *name; /* for messages: the path in quotes, or "standard input" */
	int fd;
	bool is_file;		  /* otherwise it can only be read from front to back */
	uint64_t size;		  /* of a file */
	struct timespec modified; /* of a file */
	uint64_t next, end;	  /* the offsets of the bytes that are still to be fed */
	struct block_pool *pool;
	struct queue ahead; /* of blocks to read; zeroed unless the second thread runs */
	struct perch_error *(*before_wait)(void *context); /* for a pipe; may be NULL */
	void *context;
};

/* Call byte_stream_close() even if this fails. */
MUST_USE struct perch_error *byte_stream_open(struct byte_stream *input, const char *path,
					      struct block_pool *pool);
void byte_stream_close(struct byte_stream *input);

/* Appends @size bytes, or as many as there are. Of a pipe, it takes the next ones. */
MUST_USE struct perch_error *byte_stream_read(struct byte_stream *input, uint64_t offset,
					      uint64_t size, struct bytes *bytes);
/* Turns a pipe into a temporary file. @start is all that was read from it. */
MUST_USE struct perch_error *byte_stream_spool(struct byte_stream *input, struct span start);

/* Chooses what byte_stream_feed() gives. */
void byte_stream_select(struct byte_stream *input, uint64_t start, uint64_t end);
/* Starts the second thread, if it is worth it. Call it before the first byte_stream_feed(), and do
 * not move @input afterwards. */
MUST_USE struct perch_error *byte_stream_read_ahead(struct byte_stream *input);
/* Adds bytes to @feed, waiting for some but not for many; none at the end. */
MUST_USE struct perch_error *byte_stream_feed(struct byte_stream *input, struct feed *feed);
