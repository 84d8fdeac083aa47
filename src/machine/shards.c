#include "machine/shards.h"

enum {
	USUAL_RANGE = 2 * PART_LIMIT / SHARDS
};

void shards_order(struct sharded_part *part, uint8_t order[PART_LIMIT])
{
	uint16_t next[1 + SHARDS] = {};
	uint8_t ranks[PART_LIMIT];

	for (size_t slot = 0; slot < PART_LIMIT; slot++)
		ranks[slot] = next[part->shards[slot]]++;
	for (size_t shard = 0; shard < SHARDS; shard++) {
		part->starts[shard + 1] = part->starts[shard] + next[1 + shard];
		next[1 + shard] = part->starts[shard];
	}
	next[0] = part->starts[SHARDS];
	for (size_t slot = 0; slot < PART_LIMIT; slot++)
		order[next[part->shards[slot]] + ranks[slot]] = slot;
}

void shards_empty_part(void *state)
{
	struct sharded_part *part = state;

	memset(part->shards, 0, sizeof(part->shards));
	part->frames.count = 0;
}

void shards_release_part(void *part)
{
	vec_release(&((struct sharded_part *)part)->frames);
}

struct perch_error *shards_seal(void *state UNUSED, struct part_list parts UNUSED, size_t *count)
{
	*count = SHARDS;
	return NULL;
}

struct perch_error *shard_gather(struct part_list parts, size_t part_size, size_t shard,
				 struct perch_error *(*take)(void *context,
							     const struct part_item *items,
							     size_t count),
				 void *context)
{
	struct part_item gathered[BATCH_LIMIT + PART_LIMIT + USUAL_RANGE], *next = gathered;

	for (size_t i = 0; i < parts.count; i++) {
		const struct sharded_part *part = (void *)((char *)parts.items + i * part_size);
		size_t start = part->starts[shard], count = part->starts[shard + 1] - start;

		/* Too many are written, so that the CPU need not guess where the loop ends. */
		for (size_t k = 0; k < MAX(count, USUAL_RANGE); k++)
			next[k] = (struct part_item){ part, start + k };
		next += count;
		while (next - gathered >= BATCH_LIMIT) {
			TRY(take(context, gathered, BATCH_LIMIT));
			next -= BATCH_LIMIT;
			memmove(gathered, gathered + BATCH_LIMIT,
				(next - gathered) * sizeof(*next));
		}
	}
	return next > gathered ? take(context, gathered, next - gathered) : NULL;
}
