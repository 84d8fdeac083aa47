/* analysis/entries.h: a histogram's sums for each distinct context, leaf and stack. */
#pragma once

#include "machine/stacks.h"

struct histogram_entry {
	uint32_t context;
	frame_id leaf;
	stack_id stack; /* 0 without stacks */
	uint64_t period, samples;
};

/* Set has_stacks and any leaf_shift, and zero the rest. */
struct entry_table {
	bool has_stacks;
	uint8_t leaf_shift; /* so many low bits are the same in all of its leaves */
	VEC(struct histogram_entry) entries;
	struct stacks stacks;

	VEC(uint32_t) first_entries; /* by stack, or else by leaf; each plus one */
	struct hash_index index;     /* of the others */
};

/* Up to BATCH_LIMIT entries to add, whose stacks have no numbers yet. */
struct entry_batch {
	size_t count;
	struct histogram_entry entries[BATCH_LIMIT];
	struct stack stacks[BATCH_LIMIT];
	struct stack_hash hashes[BATCH_LIMIT];
};

/* Empties @batch. */
MUST_USE struct perch_error *entries_add(struct entry_table *table, struct entry_batch *batch);
/* Frees what only finds entries and stacks, once no more will be added. */
void entries_seal(struct entry_table *table);
/* Moves the entries of @count tables to the end of a sealed one. Those keep the stacks' frames. */
MUST_USE struct perch_error *entries_join(struct entry_table *table, struct entry_table *others,
					  size_t count);
void entries_release(struct entry_table *table);
