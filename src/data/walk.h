/* data/walk.h: the records of a recording as they are stored, compressed ones unpacked. */
#pragma once

#include <zstd.h>

#include "base/notes.h"
#include "data/byte_stream.h"
#include "data/recording.h"

/* A record as it was stored. */
struct raw_record {
	struct span bytes, payload;
	uint64_t offset;
	size_t following; /* how many bytes of records that are soon to come lie right after it */
};

/* Bytes that start with a whole record. */
struct window {
	struct block *block;
	const uint8_t *pos, *end;
	uint64_t offset;
	bool is_unpacked; /* then all its records have that offset, their container's */
};

/* Set the first four, and zero the rest. */
struct record_walk {
	struct byte_stream *input;
	const struct notes *notes;
	struct recording *recording; /* whose byte order it takes, and whose state it worsens */
	bool is_known_short;	     /* the user was told that the end is missing */

	struct feed stored, unpacked, *current;
	bool has_ended, has_stopped_early;
	struct bytes payload;
	/* All containers together are one zstd stream. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool may_unpack_more;
	uint64_t container_offset;
	uint64_t packed_size, unpacked_size; /* so far */
};

/* Of the next stored record. */
static inline uint64_t walk_offset(const struct record_walk *walk)
{
	return walk->input->next - feed_size(&walk->stored);
}

/* Gives an empty window at the end, having warned if that came too soon. */
MUST_USE struct perch_error *walk_look(struct record_walk *walk, struct window *window);
/* Passes over whole records of the last window. They must be the kernel's. */
void walk_skip(struct record_walk *walk, size_t size);
/* Takes the first record of @window, until the next look. It is empty if its payload is cut. */
MUST_USE struct perch_error *walk_take(struct record_walk *walk, const struct window *window,
				       struct raw_record *record);
void walk_release(struct record_walk *walk);
