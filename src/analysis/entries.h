/* analysis/entries.h: a histogram's sums for each distinct context, leaf and stack. */
#pragma once

#include "machine/stacks.h"

struct histogram_entry {
	uint32_t context;
	frame_id leaf;
	stack_id stack; /* 0 without stacks */
	uint64_t period, samples;
};

typedef VEC(struct histogram_entry) histogram_entries;

/* Set has_stacks and any leaf_shift, and zero the rest. */
struct entry_table {
	bool has_stacks;
	uint8_t leaf_shift; /* so many low bits are the same in all of its leaves */
	histogram_entries entries;
	struct stacks stacks;

	/*
	 * Most stacks, or else leaves, have one entry, which is here at their number until the
	 * table is sealed. One with no samples is unused.
	 */
	histogram_entries firsts;
	size_t first_count;
	struct hash_index index; /* of the others */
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
/*
 * Once no more will be added: completes table->entries, and frees what only finds them. The entries
 * of @count other tables are moved there too, but those still hold the stacks' frames.
 */
MUST_USE struct perch_error *entries_seal(struct entry_table *table, struct entry_table *others,
					  size_t count);
void entries_release(struct entry_table *table);
