/*
 * data/walk.h: splits one file or pipe into records, in stored order. It unpacks COMPRESSED records
 * (containers) on the way.
 */
#pragma once

#include <zstd.h>

#include "base/notes.h"
#include "data/byte_stream.h"
#include "data/recording.h"

/* A record as it was stored. */
struct raw_record {
	struct span bytes, payload;
	uint64_t offset;
};

/* Buffered bytes that start with a whole record, and may end inside one. */
struct window {
	struct block *block;
	const uint8_t *pos, *end;
	uint64_t offset;
	/* They come from a container, whose file offset all these records then share. */
	bool is_unpacked;
};

/* The caller sets input, notes, recording and is_known_short, and zeroes the rest. */
struct record_walk {
	struct byte_stream *input;
	const struct notes *notes;
	/* Gives the byte order, and has its state worsened if the records are cut or damaged. */
	struct recording *recording;
	bool is_known_short; /* the user was told that the end is missing */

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

/* The file offset of the next stored record. */
static inline uint64_t walk_offset(const struct record_walk *walk)
{
	return walk->input->next - feed_size(&walk->stored);
}

/*
 * Shows the next records without consuming them. At the end the window is empty, and there was a
 * warning if the end came too soon.
 */
MUST_USE struct perch_error *walk_look(struct record_walk *walk, struct window *window);
/* Consumes @size bytes of the last window, which must be whole kernel records. */
void walk_skip(struct record_walk *walk, size_t size);
/*
 * Consumes the first record of @window. @record is valid until the next walk_look(), and is empty
 * if its payload is cut off.
 */
MUST_USE struct perch_error *walk_take(struct record_walk *walk, const struct window *window,
				       struct raw_record *record);
void walk_release(struct record_walk *walk);
