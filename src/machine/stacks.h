/*
 * machine/stacks.h: the stack table, which gives each distinct call chain a number.
 *
 * A stack is known by a 96-bit hash of its frames, which are never compared, so a lookup costs two
 * cache misses at any depth.
 */
#pragma once

#include "base/hash.h"
#include "data/batch.h"
#include "machine/frame.h"

/* Numbered from 0, as they are met. */
typedef uint32_t stack_id;

struct stack {
	const frame_id *frames; /* innermost first */
	size_t depth;
};

/* Each half is the sum of the frames times random factors, which is a universal hash. */
struct stack_hash {
	uint64_t key, check;
};

/* By distance from the root. They are the same in every list, and a zeroed one is ready. */
typedef VEC(struct stack_hash) stack_factors;

MUST_USE struct perch_error *stack_hash_of(stack_factors *factors, struct stack stack,
					   struct stack_hash *hash);

/* The same, and puts the frames in @copy. One loop is faster than two whose ends are unforeseen. */
MUST_USE struct perch_error *stack_hash_and_copy(stack_factors *factors, struct stack stack,
						 struct stack_hash *hash, frame_id *copy);

/* A zeroed table is empty. */
struct stacks {
	VEC(struct stack) all; /* by stack_id. Their frames never move. */

	VEC(uint64_t) checks; /* by stack_id: the 64 bits of the hash that the index lacks */
	struct hash_index index;
	stack_factors factors;
	struct arena arena;
};

/* Finds or adds up to BATCH_LIMIT stacks. More at once is faster: their cache misses overlap. */
MUST_USE struct perch_error *stacks_intern(struct stacks *stacks, const struct stack *batch,
					   size_t count, stack_id *ids);
/* The same, given their hashes. */
MUST_USE struct perch_error *stacks_intern_hashed(struct stacks *stacks, const struct stack *batch,
						  const struct stack_hash *hashes, size_t count,
						  stack_id *ids);
/* Frees what only finds stacks, once no more will be added. */
void stacks_seal(struct stacks *stacks);
void stacks_release(struct stacks *stacks);
