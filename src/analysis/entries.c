#include "analysis/entries.h"

#include "base/memory.h"
#include "base/pool.h"

static bool add_if_same(struct histogram_entry *known, const struct histogram_entry *entry)
{
	if (known->context != entry->context || known->leaf != entry->leaf ||
	    known->stack != entry->stack)
		return false;
	known->period += entry->period;
	known->samples += entry->samples;
	return true;
}

static struct perch_error *add_to_later_entry(struct entry_table *table,
					      const struct histogram_entry *entry)
{
	uint64_t hash =
		hash_mix(hash_mix(0, (uint64_t)entry->context << 32 | entry->leaf), entry->stack);
	struct hash_search search = hash_search_start(&table->index, hash);

	for (uint32_t i; hash_search_next(&search, &i);)
		if (add_if_same(&table->entries.items[i], entry))
			return NULL;
	TRY(vec_push(&table->entries, *entry));
	return hash_index_add(&table->index, hash, table->entries.count - 1);
}

/* The recording streams through the cache, so entries are fetched for a whole batch at once. */
struct perch_error *entries_add(struct entry_table *table, struct entry_batch *batch)
{
	size_t count = batch->count;
	bool has_stacks = table->has_stacks;
	uint32_t keys[BATCH_LIMIT];

	batch->count = 0;
	if (has_stacks)
		TRY(stacks_intern_hashed(&table->stacks, batch->stacks, batch->hashes, count,
					 keys));
	for (size_t i = 0; i < count; i++) {
		if (has_stacks)
			batch->entries[i].stack = keys[i];
		else
			keys[i] = batch->entries[i].leaf >> table->leaf_shift;
		TRY(vec_cover(&table->firsts, keys[i]));
		PREFETCH(&table->firsts.items[keys[i]].context);
		PREFETCH(&table->firsts.items[keys[i]].samples);
	}
	for (size_t i = 0; i < count; i++) {
		struct histogram_entry *first = &table->firsts.items[keys[i]];

		if (unlikely(!first->samples)) {
			*first = batch->entries[i];
			table->first_count++;
		} else if (!add_if_same(first, &batch->entries[i])) {
			TRY(add_to_later_entry(table, &batch->entries[i]));
		}
	}
	return NULL;
}

struct entry_move {
	struct entry_table *to, *from;
	size_t first_entry, first_stack;
};

static struct perch_error *free_indexes(void *moves, size_t i, size_t worker UNUSED)
{
	struct entry_table *table = ((struct entry_move *)moves)[i].from;

	stacks_seal(&table->stacks);
	hash_index_release(&table->index);
	return NULL;
}

static struct histogram_entry *move_used(struct histogram_entry *to, histogram_entries *from,
					 size_t first_stack)
{
	vec_for_each(entry, from) {
		entry->stack += first_stack;
		if (entry->samples)
			*to++ = *entry;
	}
	vec_release(from);
	return to;
}

static struct perch_error *move_table(void *moves, size_t i, size_t worker UNUSED)
{
	struct entry_move move = ((struct entry_move *)moves)[i];
	struct histogram_entry *entries = move.to->entries.items + move.first_entry;
	struct stack *stacks = move.to->stacks.all.items + move.first_stack;
	struct entry_table *from = move.from;

	memory_populate(entries, from->first_count * sizeof(*entries));
	entries = move_used(entries, &from->firsts, move.first_stack);
	if (from == move.to)
		return NULL;
	move_used(entries, &from->entries, move.first_stack);
	memory_populate(stacks, from->stacks.all.count * sizeof(*stacks));
	vec_for_each(stack, &from->stacks.all)
		*stacks++ = *stack;
	vec_release(&from->stacks.all);
	return NULL;
}

struct perch_error *entries_seal(struct entry_table *table, struct entry_table *others,
				 size_t count)
{
	size_t entries = table->entries.count + table->first_count,
	       stacks = table->stacks.all.count;
	struct entry_move moves[count + 1];

	moves[count] = (struct entry_move){ table, table, table->entries.count, 0 };
	for (size_t i = 0; i < count; i++) {
		moves[i] = (struct entry_move){ table, &others[i], entries, stacks };
		entries += others[i].entries.count + others[i].first_count;
		stacks += others[i].stacks.all.count;
	}
	TRY(vec_reserve(&table->entries, entries + 1));
	TRY(vec_reserve(&table->stacks.all, stacks + 1));
	table->entries.count = entries;
	table->stacks.all.count = stacks;
	TRY(pool_for_each(count + 1, free_indexes, moves));
	return pool_for_each(count + 1, move_table, moves);
}

void entries_release(struct entry_table *table)
{
	hash_index_release(&table->index);
	vec_release(&table->firsts);
	stacks_release(&table->stacks);
	vec_release(&table->entries);
}
