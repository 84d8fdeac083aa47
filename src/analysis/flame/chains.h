/*
 * analysis/flame/chains.h: one number for each distinct call chain, kept as a frame and its caller.
 *
 * A chain is found by 96 bits of hash, with no walk along its links and no copy of its frames, so
 * its depth costs neither cache misses nor memory.
 */
#pragma once

#include "machine/stacks.h"

struct flame_link {
	uint32_t caller; /* an earlier link */
	frame_id frame;
	uint64_t check; /* the part of the hash that the index lacks */
};

/* Zeroed is empty. Link 0 is the chain of no frames. */
struct flame_chains {
	VEC(struct flame_link) links;
	struct hash_index index;
	VEC(struct flame_print) factors; /* by distance from the root */
};

/* Sets @ids to the innermost links of up to STACKS_BATCH stacks, of which none is empty. */
MUST_USE struct perch_error *flame_chains_add(struct flame_chains *chains,
					      const struct stack *stacks, size_t count,
					      uint32_t *ids);
void flame_chains_release(struct flame_chains *chains);
