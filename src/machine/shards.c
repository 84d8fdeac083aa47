#include "machine/shards.h"

struct perch_error *shards_seal(void *state UNUSED, struct part_list parts UNUSED, size_t *count)
{
	*count = SHARDS;
	return NULL;
}

struct perch_error *shard_gather(struct part_list parts, size_t part_size, size_t shard,
				 struct perch_error *(*take)(void *context,
							     const struct part_slot *slots,
							     size_t count),
				 void *context)
{
	struct part_slot gathered[BATCH_LIMIT];
	size_t count = 0;

	for (size_t i = 0; i < parts.count; i++)
		__builtin_prefetch((char *)parts.items + i * part_size +
				   shard * sizeof(struct slot_set));
	for (size_t i = 0; i < parts.count; i++) {
		const struct shard_slots *part = (void *)((char *)parts.items + i * part_size);

		slots_for_each(slot, &part->of[shard]) {
			gathered[count++] = (struct part_slot){ part, slot };
			if (count == BATCH_LIMIT) {
				TRY(take(context, gathered, count));
				count = 0;
			}
		}
	}
	return count ? take(context, gathered, count) : NULL;
}
