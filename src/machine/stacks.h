/* machine/stacks.h: one number for each distinct call chain. A zeroed table is empty. */
#pragma once

#include "base/hash.h"
#include "machine/frame.h"

/* Numbered from 0 as they are met. */
typedef uint32_t stack_id;

struct stack {
	const frame_id *frames; /* innermost first; they never move */
	size_t depth;
};

struct stacks {
	VEC(struct stack) all;
	struct hash_index index;
	struct arena arena;
};

MUST_USE struct perch_error *stacks_intern(struct stacks *stacks, const frame_id *frames,
					   size_t depth, stack_id *id);

enum {
	STACKS_BATCH = 64
};

/* The same for up to STACKS_BATCH at once, which is faster: their cache misses overlap. */
MUST_USE struct perch_error *stacks_intern_batch(struct stacks *stacks, const struct stack *batch,
						 size_t count, stack_id *ids);
void stacks_release(struct stacks *stacks);
