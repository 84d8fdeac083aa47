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
