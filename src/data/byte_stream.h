/*
 * data/byte_stream.h: the bytes of a recording, from a file or a pipe.
 *
 * Files are read and not mapped, so one that shrinks meanwhile merely ends early. Workers read
 * ahead in a large one, and index each block while it is in their cache.
 */
#pragma once

#include <time.h>

#include "base/pool.h"
#include "data/feed.h"

struct byte_stream {
	const char *name; /* for messages: the path in quotes, or "standard input" */
	int fd;
	bool is_file;		  /* otherwise it can only be read from front to back */
	uint64_t size;		  /* of a file */
	struct timespec modified; /* of a file */
	uint64_t next, end;	  /* the offsets of the bytes that are still to be fed */
	struct block_pool *pool;
	struct read_ahead *ahead; /* or NULL */
	/* Called once a pipe has kept its reader waiting for a while; may be NULL. */
	struct perch_error *(*before_wait)(void *context);
	void *context;
	uint64_t waited_ns; /* since the last such call */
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
/* If it is worth it. @input must not move afterwards, and @workers must outlive it. */
MUST_USE struct perch_error *byte_stream_read_ahead(struct byte_stream *input, struct pool *workers,
						    struct index_layout layout);
/* Adds bytes to @feed, waiting for some but not for many; none at the end. */
MUST_USE struct perch_error *byte_stream_feed(struct byte_stream *input, struct feed *feed);
