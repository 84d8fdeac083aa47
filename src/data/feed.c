/* data/feed.c: the pool of blocks, and a feed's move from one block to the next. */
#include "data/feed.h"

struct block *block_take(struct block_pool *pool)
{
	struct block *block = pool->free ?: malloc(sizeof(*block));

	if (!block)
		return NULL;
	block->is_new = block != pool->free;
	if (block->is_new)
		block->index = (struct record_index){ .base = (uint8_t *)block };
	else
		pool->free = block->next_free;
	block->users = 1;
	block->runs = block->pinned_for = block->index.records.count = block->index.next = 0;
	return block;
}

void block_drop(struct block_pool *pool, struct block *block)
{
	if (!block || --block->users)
		return;
	block->next_free = pool->free;
	pool->free = block;
}

void block_pool_release(struct block_pool *pool)
{
	while (pool->free) {
		struct block *block = pool->free;

		pool->free = block->next_free;
		vec_release(&block->index.records);
		free(block);
	}
}

void feed_continue_in(struct feed *feed, struct block_pool *pool, struct block *block, size_t size)
{
	size_t left = feed_size(feed);
	uint8_t *data = (uint8_t *)block + offsetof(struct block, data);

	if (left)
		memcpy(data - left, feed->pos, left);
	block_drop(pool, feed->block);
	*feed = (struct feed){ .block = block, .pos = data - left, .end = data + size };
}

struct perch_error *feed_make_room(struct feed *feed, struct block_pool *pool)
{
	if (!feed_room(feed))
		feed_continue_in(feed, pool, NEED(block_take(pool)), 0);
	return NULL;
}
