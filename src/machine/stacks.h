/*
 * machine/stacks.h: the stack table, which gives each distinct call chain a number.
 *
 * A stack is stored as its innermost frame and its caller's stack, so stacks share their outer
 * frames. It is found by a 96-bit hash of all its frames, with no walk along those links: depth
 * costs neither cache misses nor memory.
 */
#pragma once

#include "base/hash.h"
#include "data/batch.h"
#include "machine/frame.h"

/* An index into stacks.all, above that of the stack's caller. 0 is the stack of no frames. */
typedef uint32_t stack_id;

struct stack {
	stack_id caller;
	frame_id frame;
	uint64_t check; /* the 64 bits of the hash that the index does not hold */
};

/* A zeroed table is empty. */
struct stacks {
	VEC(struct stack) all;
	struct hash_index index;
	VEC(struct stack_hash) factors; /* of the hash, by distance from the root */
};

struct frame_list {
	const frame_id *frames; /* innermost first */
	size_t depth;
};

/* Finds or adds up to BATCH_LIMIT stacks. More at once is faster: their cache misses overlap. */
MUST_USE struct perch_error *stacks_intern(struct stacks *stacks, const struct frame_list *lists,
					   size_t count, stack_id *ids);
/*
 * Finds or adds stacks of another table. @ids has an item for each of those: any but 0 asks for
 * that stack and its callers, and becomes its number in @stacks.
 */
MUST_USE struct perch_error *stacks_import(struct stacks *stacks, const struct stacks *from,
					   stack_id *ids);
/* The same for every stack. Sets *@ids to the array, which the caller frees. */
MUST_USE struct perch_error *stacks_import_all(struct stacks *stacks, const struct stacks *from,
					       stack_id **ids);
/* Frees the index, once no more stacks will be added. */
void stacks_seal(struct stacks *stacks);
void stacks_release(struct stacks *stacks);
