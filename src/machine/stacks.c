#include "machine/stacks.h"

static uint64_t scramble(uint64_t number)
{
	return hash_mix(hash_mix(hash_mix(UINT64_MAX, number), 1), 2);
}

static struct perch_error *add_factors(stack_factors *factors, size_t depth)
{
	for (size_t i = factors->count; i < depth; i++)
		TRY(vec_push(factors, (struct stack_hash){ scramble(2 * i), scramble(2 * i + 1) }));
	return NULL;
}

static ALWAYS_INLINE struct perch_error *hash_frames(stack_factors *factors, struct stack stack,
						     struct stack_hash *hash, frame_id *copy,
						     bool copies)
{
	uint64_t key = 0, check = 0;

	if (unlikely(stack.depth > factors->count))
		TRY(add_factors(factors, stack.depth));
	const struct stack_hash *factor = factors->items;

	for (size_t left = stack.depth; left--; factor++) {
		frame_id frame = stack.frames[left];

		if (copies)
			copy[left] = frame;
		key += (frame + 1ULL) * factor->key;
		check += (frame + 1ULL) * factor->check;
	}
	*hash = (struct stack_hash){ key, check };
	return NULL;
}

struct perch_error *stack_hash_of(stack_factors *factors, struct stack stack,
				  struct stack_hash *hash)
{
	return hash_frames(factors, stack, hash, NULL, false);
}

struct perch_error *stack_hash_and_copy(stack_factors *factors, struct stack stack,
					struct stack_hash *hash, frame_id *copy)
{
	return hash_frames(factors, stack, hash, copy, true);
}

/* The high bits of a product are the well mixed ones. */
static inline uint64_t index_hash(struct stack_hash hash)
{
	return hash.key >> 32;
}

/* If the index has a likely match, starts to fetch the rest of its hash; if not, the frames. */
static inline void prefetch(const struct stacks *stacks, struct stack stack, struct stack_hash hash)
{
	struct hash_search slots = hash_search_start(&stacks->index, index_hash(hash));
	stack_id id;

	if (hash_search_next(&slots, &id)) {
		PREFETCH(&stacks->checks.items[id]);
	} else {
		PREFETCH(stack.frames);
		PREFETCH(stack.frames + stack.depth);
	}
}

static inline bool find(const struct stacks *stacks, struct stack_hash hash, stack_id *id)
{
	struct hash_search slots = hash_search_start(&stacks->index, index_hash(hash));

	while (hash_search_next(&slots, id))
		if (stacks->checks.items[*id] == hash.check)
			return true;
	return false;
}

static struct perch_error *add(struct stacks *stacks, struct stack stack, struct stack_hash hash,
			       stack_id *id)
{
	stack.frames =
		NEED(arena_copy(&stacks->arena, stack.frames, stack.depth * sizeof(frame_id)));
	*id = stacks->checks.count;
	TRY(vec_push(&stacks->all, stack));
	TRY(vec_push(&stacks->checks, hash.check));
	return hash_index_add(&stacks->index, index_hash(hash), *id);
}

struct perch_error *stacks_intern_hashed(struct stacks *stacks, const struct stack *batch,
					 const struct stack_hash *hashes, size_t count,
					 stack_id *ids)
{
	for (size_t i = 0; i < count; i++)
		hash_index_prefetch(&stacks->index, index_hash(hashes[i]));
	for (size_t i = 0; i < count; i++)
		prefetch(stacks, batch[i], hashes[i]);
	for (size_t i = 0; i < count; i++)
		if (!find(stacks, hashes[i], &ids[i]))
			TRY(add(stacks, batch[i], hashes[i], &ids[i]));
	return NULL;
}

struct perch_error *stacks_intern(struct stacks *stacks, const struct stack *batch, size_t count,
				  stack_id *ids)
{
	struct stack_hash hashes[BATCH_LIMIT];

	for (size_t i = 0; i < count; i++)
		TRY(stack_hash_of(&stacks->factors, batch[i], &hashes[i]));
	return count ? stacks_intern_hashed(stacks, batch, hashes, count, ids) : NULL;
}

void stacks_seal(struct stacks *stacks)
{
	vec_release(&stacks->checks);
	hash_index_release(&stacks->index);
}

void stacks_release(struct stacks *stacks)
{
	stacks_seal(stacks);
	vec_release(&stacks->all);
	vec_release(&stacks->factors);
	arena_release(&stacks->arena);
}
