/*
 * data/feed.h: a read buffer made of reference-counted blocks. A record that straddles two blocks
 * is copied to the front of the second, so each record is contiguous.
 */
#pragma once

#include "data/record_index.h"

enum {
	BLOCK_SIZE = 256 * 1024
};

struct block {
	struct block *next_free;
	size_t users, runs;  /* the second are those users that are sorted runs */
	bool is_new;	     /* never used before, so it has no pages yet */
	uint64_t pinned_for; /* for a user to note that it has taken the block already */
	struct record_index index;
	/* Room right before @data for the start of a record that began in the previous block. */
	uint8_t carried[RECORD_MAX_SIZE + 1];
	uint8_t data[BLOCK_SIZE];
};

/* A zeroed pool is empty. */
struct block_pool {
	struct block *free;
};

/* A block with one user and an empty index. NULL when memory runs out. */
struct block *block_take(struct block_pool *pool);
/* Drops one user of @block, which may be NULL. Its bytes stay valid until the next block_take(). */
void block_drop(struct block_pool *pool, struct block *block);
/* Frees the blocks that have been dropped. */
void block_pool_release(struct block_pool *pool);

/* The bytes that have been read and not yet consumed. */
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

/*
 * Moves on to @block, which holds @size new bytes. The unconsumed bytes, which must be less than a
 * record, are carried over.
 */
void feed_continue_in(struct feed *feed, struct block_pool *pool, struct block *block, size_t size);
/* Moves on to a new block if this one is full. */
MUST_USE struct perch_error *feed_make_room(struct feed *feed, struct block_pool *pool);
