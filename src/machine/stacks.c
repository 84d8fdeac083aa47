#include "machine/stacks.h"

/* Two independent chains of multiplications, two frames at a time in each. */
static uint64_t hash_frames(const frame_id *frames, size_t depth)
{
	uint64_t even = depth, odd = 0, pairs[2];
	size_t i = 0;

	for (; i + 4 <= depth; i += 4) {
		memcpy(pairs, frames + i, sizeof(pairs));
		even = hash_mix(even, pairs[0]);
		odd = hash_mix(odd, pairs[1]);
	}
	for (; i < depth; i++)
		odd = hash_mix(odd, frames[i]);
	return hash_mix(hash_mix(0, even), odd);
}

static struct perch_error *intern(struct stacks *stacks, const frame_id *frames, size_t depth,
				  uint64_t hash, stack_id *id)
{
	struct hash_search search = hash_search_start(&stacks->index, hash);
	size_t size = depth * sizeof(*frames);

	while (hash_search_next(&search, id)) {
		const struct stack *known = &stacks->all.items[*id];

		if (known->depth == depth && (!depth || memcmp(known->frames, frames, size) == 0))
			return NULL;
	}
	const frame_id *copy = depth ? NEED(arena_copy(&stacks->arena, frames, size)) : NULL;

	*id = stacks->all.count;
	TRY(vec_push(&stacks->all, (struct stack){ copy, depth }));
	return hash_index_add(&stacks->index, hash, *id);
}

struct perch_error *stacks_intern(struct stacks *stacks, const frame_id *frames, size_t depth,
				  stack_id *id)
{
	return intern(stacks, frames, depth, hash_frames(frames, depth), id);
}

struct perch_error *stacks_intern_batch(struct stacks *stacks, const struct stack *batch,
					size_t count, stack_id *ids)
{
	const struct stack *likely_matches[STACKS_BATCH];
	uint64_t hashes[STACKS_BATCH];
	size_t match_count = 0;

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_frames(batch[i].frames, batch[i].depth);
		hash_index_prefetch(&stacks->index, hashes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct hash_search search = hash_search_start(&stacks->index, hashes[i]);

		if (hash_search_next(&search, &ids[i])) {
			likely_matches[match_count] = &stacks->all.items[ids[i]];
			__builtin_prefetch(likely_matches[match_count++]);
		}
	}
	for (size_t i = 0; i < match_count; i++) {
		const struct stack *match = likely_matches[i];

		if (match->depth) {
			__builtin_prefetch(match->frames);
			__builtin_prefetch(match->frames + match->depth - 1);
		}
	}
	for (size_t i = 0; i < count; i++)
		TRY(intern(stacks, batch[i].frames, batch[i].depth, hashes[i], &ids[i]));
	return NULL;
}

void stacks_release(struct stacks *stacks)
{
	vec_release(&stacks->all);
	hash_index_release(&stacks->index);
	arena_release(&stacks->arena);
}
