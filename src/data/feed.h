/* data/feed.h: bytes on their way in, in shared blocks that keep each record in one piece. */
#pragma once

#include "abi/record.h"

enum {
	BLOCK_SIZE = 256 * 1024
};

struct block {
	struct block *next_free;
	size_t users;
	uint8_t carried[RECORD_MAX_SIZE + 1]; /* takes the start of a record from the last block */
	uint8_t data[BLOCK_SIZE];
};

/* A zeroed pool is empty. */
struct block_pool {
	struct block *free;
	size_t in_use;
};

/* With one user. NULL when memory runs out. */
struct block *block_take(struct block_pool *pool);
/* @block may be NULL. Its bytes stay as they are until the next block_take(). */
void block_drop(struct block_pool *pool, struct block *block);
/* Frees the blocks that have been dropped. */
void block_pool_release(struct block_pool *pool);

/* The bytes that have come and are not yet used. */
struct feed {
	struct block *block;
	uint8_t *pos, *end;
};

static inline size_t feed_size(const struct feed *feed)
{
	return (size_t)(feed->end - feed->pos);
}

/* How many bytes may be added at the end. */
static inline size_t feed_room(const struct feed *feed)
{
	return feed->block ? (size_t)(feed->block->data + BLOCK_SIZE - feed->end) : 0;
}

/* Goes on in @block, which holds @size new bytes. Less than a record may be left in the feed. */
void feed_continue_in(struct feed *feed, struct block_pool *pool, struct block *block, size_t size);
/* Goes on in a new block if there is no room. */
MUST_USE struct perch_error *feed_make_room(struct feed *feed, struct block_pool *pool);

/* The header of the record at @bytes, of which RECORD_HEADER_SIZE must be there. */
static inline struct perf_event_header record_header_at(const uint8_t *bytes, bool swap)
{
	struct cursor c = cursor_over(bytes, RECORD_HEADER_SIZE, swap);
	struct perf_event_header header;

	header.type = cursor_u32(&c);
	header.misc = cursor_u16(&c);
	header.size = cursor_u16(&c);
	return header;
}

/* The size of the first record of @left bytes; 0 unless it is whole and sound. */
static inline size_t whole_record_size(const uint8_t *bytes, size_t left, bool swap)
{
	size_t size = left >= RECORD_HEADER_SIZE ? record_header_at(bytes, swap).size : 0;

	return size >= RECORD_HEADER_SIZE && size <= left ? size : 0;
}
