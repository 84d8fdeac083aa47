#include "machine/shards.h"

struct perch_error *shards_seal(void *state UNUSED, struct part_list parts UNUSED, size_t *count)
{
	*count = SHARDS;
	return NULL;
}

/* Appends the lowest slot of *@word, if it has one, with no branch. */
static inline struct part_slot *take_lowest(struct part_slot *next, const void *part, unsigned base,
					    uint64_t *word)
{
	*next = (struct part_slot){ part, base + __builtin_ctzll(*word | 1ULL << 63) };
	next += !!*word;
	*word &= *word - 1;
	return next;
}

struct perch_error *shard_gather(struct part_list parts, size_t part_size, size_t shard,
				 struct perch_error *(*take)(void *context,
							     const struct part_slot *slots,
							     size_t count),
				 void *context)
{
	struct part_slot gathered[BATCH_LIMIT + PART_LIMIT + 1], *next = gathered;

	for (size_t i = 0; i < parts.count; i++)
		PREFETCH((char *)parts.items + i * part_size + shard * sizeof(struct slot_set));
	for (size_t i = 0; i < parts.count; i++) {
		const struct shard_slots *part = (void *)((char *)parts.items + i * part_size);

		/* A word has two on average, so that taking four at a time seldom needs a repeat.
		 */
		for (unsigned base = 0; base < PART_LIMIT; base += 64) {
			uint64_t word = part->of[shard].words[base / 64];

			do {
				next = take_lowest(take_lowest(next, part, base, &word), part, base,
						   &word);
				next = take_lowest(take_lowest(next, part, base, &word), part, base,
						   &word);
			} while (word);
		}
		while (next - gathered >= BATCH_LIMIT) {
			TRY(take(context, gathered, BATCH_LIMIT));
			next -= BATCH_LIMIT;
			memmove(gathered, gathered + BATCH_LIMIT,
				(next - gathered) * sizeof(*next));
		}
	}
	return next > gathered ? take(context, gathered, next - gathered) : NULL;
}
