#include "analysis/flame/chains.h"

/*
 * Each is the sum of the frames times random factors. That is a universal hash, and the callers'
 * follows from it by a subtraction.
 */
struct flame_print {
	uint64_t hash, check;
};

static uint64_t scramble(uint64_t number)
{
	return hash_mix(hash_mix(hash_mix(UINT64_MAX, number), 1), 2);
}

static struct perch_error *add_factors(struct flame_chains *chains, size_t depth)
{
	for (size_t i = chains->factors.count; i < depth; i++)
		TRY(vec_push(&chains->factors,
			     (struct flame_print){ scramble(2 * i), scramble(2 * i + 1) }));
	return NULL;
}

static inline frame_id frame_at(const struct stack *stack, size_t level)
{
	return stack->frames[stack->depth - 1 - level];
}

static inline void add_term(struct flame_print *print, const struct flame_chains *chains,
			    const struct stack *stack, size_t level, int64_t sign)
{
	uint64_t value = (frame_at(stack, level) + 1ULL) * sign;

	print->hash += value * chains->factors.items[level].hash;
	print->check += value * chains->factors.items[level].check;
}

/* The high bits of a product are the well mixed ones. */
static uint64_t index_hash(struct flame_print print)
{
	return print.hash >> 32;
}

/* 0 if it is new. */
static inline uint32_t find(const struct flame_chains *chains, struct flame_print print)
{
	struct hash_search search = hash_search_start(&chains->index, index_hash(print));

	for (uint32_t id; hash_search_next(&search, &id);)
		if (chains->links.items[id].check == print.check)
			return id;
	return 0;
}

static struct perch_error *add_chain(struct flame_chains *chains, const struct stack *stack,
				     struct flame_print print, uint32_t *id)
{
	size_t level = stack->depth;

	while (!(*id = find(chains, print)) && level)
		add_term(&print, chains, stack, --level, -1);
	for (; level < stack->depth; level++) {
		add_term(&print, chains, stack, level, 1);
		TRY(vec_push(&chains->links, (struct flame_link){ .caller = *id,
								  .frame = frame_at(stack, level),
								  .check = print.check }));
		*id = chains->links.count - 1;
		TRY(hash_index_add(&chains->index, index_hash(print), *id));
	}
	return NULL;
}

struct link_walk {
	const struct stack *stack;
	size_t level;
	struct flame_print print;
};

/* Goes where add_chain() will, for all the stacks in step, so that their cache misses overlap. */
static void prefetch_walks(const struct flame_chains *chains, struct link_walk *walks, size_t count)
{
	for (size_t kept = 0; count; count = kept, kept = 0) {
		for (size_t i = 0; i < count; i++) {
			struct link_walk walk = walks[i];
			struct hash_search search =
				hash_search_start(&chains->index, index_hash(walk.print));
			uint32_t id;

			if (hash_search_next(&search, &id)) {
				__builtin_prefetch(&chains->links.items[id]);
			} else if (--walk.level) {
				add_term(&walk.print, chains, walk.stack, walk.level, -1);
				hash_index_prefetch(&chains->index, index_hash(walk.print));
				walks[kept++] = walk;
			}
		}
	}
}

struct perch_error *flame_chains_add(struct flame_chains *chains, const struct stack *stacks,
				     size_t count, uint32_t *ids)
{
	struct flame_print prints[STACKS_BATCH];
	struct link_walk walks[STACKS_BATCH];

	if (!chains->links.count)
		TRY(vec_resize(&chains->links, 1));
	for (size_t i = 0; i < count; i++) {
		struct flame_print print = {};

		TRY(add_factors(chains, stacks[i].depth));
		for (size_t level = 0; level < stacks[i].depth; level++)
			add_term(&print, chains, &stacks[i], level, 1);
		hash_index_prefetch(&chains->index, index_hash(print));
		prints[i] = print;
		walks[i] = (struct link_walk){ .stack = &stacks[i],
					       .level = stacks[i].depth,
					       .print = print };
	}
	prefetch_walks(chains, walks, count);
	for (size_t i = 0; i < count; i++)
		TRY(add_chain(chains, &stacks[i], prints[i], &ids[i]));
	return NULL;
}

void flame_chains_release(struct flame_chains *chains)
{
	vec_release(&chains->links);
	hash_index_release(&chains->index);
	vec_release(&chains->factors);
}
