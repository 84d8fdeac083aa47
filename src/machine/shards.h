/*
 * machine/shards.h: how workers fill one table at once. It is split, by a hash of its keys, into
 * shards. add() notes each sample's shard in its part, close_part() puts those of a shard side by
 * side, and one call of merge() serves one shard. That gets its samples in time order, whatever the
 * number of workers.
 */
#pragma once

#include "machine/analysis.h"
#include "machine/stacks.h"

enum {
	SHARDS = 32
};

static inline size_t shard_of_hash(uint64_t hash)
{
	return hash / (UINT64_MAX / SHARDS + 1);
}

/* The first member of a part, which has an item of its own kind for each slot. */
struct sharded_part {
	uint16_t starts[SHARDS + 1]; /* once closed: of each shard's items, and then the end */
	uint8_t shards[PART_LIMIT];  /* by slot: one more than its shard, or 0 if it is unused */
	VEC(frame_id) frames;	     /* of the items' stacks */
};

static inline void shards_note(struct sharded_part *part, unsigned slot, size_t shard)
{
	part->shards[slot] = shard + 1;
}

/* Sets part->starts, and gives in @order the slot of the item that belongs at each position. */
void shards_order(struct sharded_part *part, uint8_t order[PART_LIMIT]);

/* Moves the @items of @part into that order. */
#define shards_arrange(part, items, order) \
	({ \
		__typeof__(*(items)) arranged_[PART_LIMIT]; \
		size_t count_ = (part)->starts[SHARDS]; \
		for (size_t i_ = 0; i_ < count_; i_++) \
			arranged_[i_] = (items)[(order)[i_]]; \
		memcpy(items, arranged_, count_ * sizeof(*arranged_)); \
	})

/* For a struct analysis_type. */
void shards_empty_part(void *state);
void shards_release_part(void *part);
MUST_USE struct perch_error *shards_seal(void *state, struct part_list parts, size_t *count);

struct part_item {
	const void *part;
	size_t position;
};

/* Calls take() with the items of @shard, up to BATCH_LIMIT at a time. */
MUST_USE struct perch_error *shard_gather(struct part_list parts, size_t part_size, size_t shard,
					  struct perch_error *(*take)(void *context,
								      const struct part_item *items,
								      size_t count),
					  void *context);
