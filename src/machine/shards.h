/*
 * machine/shards.h: how workers fill one table at once. It is split, by a hash of its keys, into
 * shards. add() notes each sample's shard in its part, and one call of merge() serves one shard.
 * That gets its samples in time order, whatever the number of workers.
 */
#pragma once

#include "machine/analysis.h"

enum {
	SHARDS = 32
};

static inline size_t shard_of_hash(uint64_t hash)
{
	return hash / (UINT64_MAX / SHARDS + 1);
}

/* The first member of a part. */
struct shard_slots {
	struct slot_set of[SHARDS];
};

/* A seal() for an analysis that needs no more than its shards merged. */
MUST_USE struct perch_error *shards_seal(void *state, struct part_list parts, size_t *count);

struct part_slot {
	const void *part;
	unsigned slot;
};

/* Calls take() with the samples of @shard, up to BATCH_LIMIT at a time. */
MUST_USE struct perch_error *shard_gather(struct part_list parts, size_t part_size, size_t shard,
					  struct perch_error *(*take)(void *context,
								      const struct part_slot *slots,
								      size_t count),
					  void *context);
