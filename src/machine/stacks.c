#include "machine/stacks.h"

/* A search for the outer @depth frames of a stack. */
struct stack_search {
	struct stack_hash hash;
	size_t depth;
};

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

static inline struct stack_search go_in(const struct stacks *stacks, struct stack_search search,
					frame_id frame)
{
	struct stack_hash factor = stacks->factors.items[search.depth++];

	search.hash.key += (frame + 1ULL) * factor.key;
	search.hash.check += (frame + 1ULL) * factor.check;
	return search;
}

static inline struct stack_search go_out(const struct stacks *stacks, struct stack_search search,
					 const struct stack *stack)
{
	frame_id frame = stack->frames[stack->depth - search.depth];
	struct stack_hash factor = stacks->factors.items[--search.depth];

	search.hash.key -= (frame + 1ULL) * factor.key;
	search.hash.check -= (frame + 1ULL) * factor.check;
	return search;
}

/* The high bits of a product are the well mixed ones. */
static inline uint64_t index_hash(struct stack_search search)
{
	return search.hash.key >> 32;
}

/* Whether the index alone says that it is known. If so, starts to fetch the rest of its hash. */
static inline bool seems_known(const struct stacks *stacks, struct stack_search search)
{
	struct hash_search slots = hash_search_start(&stacks->index, index_hash(search));
	stack_id id;

	if (!hash_search_next(&slots, &id))
		return false;
	__builtin_prefetch(&stacks->checks.items[id]);
	return true;
}

static inline bool find(const struct stacks *stacks, struct stack_search search, stack_id *id)
{
	struct hash_search slots = hash_search_start(&stacks->index, index_hash(search));

	while (hash_search_next(&slots, id))
		if (stacks->checks.items[*id] == search.hash.check)
			return true;
	return false;
}

static struct perch_error *add_number(struct stacks *stacks, struct stack_search search,
				      stack_id *id)
{
	*id = stacks->checks.count;
	TRY(vec_push(&stacks->checks, search.hash.check));
	return hash_index_add(&stacks->index, index_hash(search), *id);
}

static struct perch_error *add_array(struct stacks *stacks, struct stack stack,
				     struct stack_search search, stack_id *id)
{
	stack.frames =
		NEED(arena_copy(&stacks->arena, stack.frames, stack.depth * sizeof(frame_id)));
	TRY(vec_push(&stacks->all, stack));
	return add_number(stacks, search, id);
}

/* Goes out to the first caller that is known, and adds the stacks on the way back in. */
static struct perch_error *add_links(struct stacks *stacks, const struct stack *stack,
				     struct stack_search search, stack_id *id)
{
	do
		search = go_out(stacks, search, stack);
	while (search.depth && !find(stacks, search, id));
	if (!search.depth)
		*id = NO_CALLER;
	while (search.depth < stack->depth) {
		frame_id frame = stack->frames[stack->depth - 1 - search.depth];

		search = go_in(stacks, search, frame);
		TRY(vec_push(&stacks->links, (struct stack_link){ *id, frame }));
		TRY(add_number(stacks, search, id));
	}
	return NULL;
}

/* Goes where the searches will, all in step, so that their cache misses overlap. */
static void prefetch(const struct stacks *stacks, const struct stack *batch,
		     const struct stack_search *searches, size_t count)
{
	struct {
		struct stack_search search;
		const struct stack *stack;
	} misses[BATCH_LIMIT];
	size_t miss_count = 0;

	for (size_t i = 0; i < count; i++) {
		if (seems_known(stacks, searches[i]))
			continue;
		__builtin_prefetch(batch[i].frames);
		__builtin_prefetch(batch[i].frames + batch[i].depth);
		if (stacks->is_tree) {
			misses[miss_count].search = searches[i];
			misses[miss_count++].stack = &batch[i];
		}
	}
	for (size_t kept = 0; miss_count; miss_count = kept, kept = 0) {
		for (size_t i = 0; i < miss_count; i++) {
			misses[i].search = go_out(stacks, misses[i].search, misses[i].stack);
			hash_index_prefetch(&stacks->index, index_hash(misses[i].search));
		}
		for (size_t i = 0; i < miss_count; i++)
			if (misses[i].search.depth && !seems_known(stacks, misses[i].search))
				misses[kept++] = misses[i];
	}
}

struct perch_error *stacks_intern_hashed(struct stacks *stacks, const struct stack *batch,
					 const struct stack_hash *hashes, size_t count,
					 stack_id *ids)
{
	struct stack_search searches[BATCH_LIMIT];

	for (size_t i = 0; i < count; i++) {
		if (stacks->is_tree && unlikely(batch[i].depth > stacks->factors.count))
			TRY(add_factors(&stacks->factors, batch[i].depth));
		searches[i] = (struct stack_search){ hashes[i], batch[i].depth };
		hash_index_prefetch(&stacks->index, index_hash(searches[i]));
	}
	prefetch(stacks, batch, searches, count);
	for (size_t i = 0; i < count; i++)
		if (!find(stacks, searches[i], &ids[i]))
			TRY(stacks->is_tree ? add_links(stacks, &batch[i], searches[i], &ids[i])
					    : add_array(stacks, batch[i], searches[i], &ids[i]));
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
	vec_release(&stacks->links);
	vec_release(&stacks->factors);
	arena_release(&stacks->arena);
}
