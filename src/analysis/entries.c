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

/*
 * Most stacks, or leaves, have one entry, which is found by their number with no hashing. The
 * recording streams through the cache, so entries are fetched for a whole batch at once.
 */
struct perch_error *entries_add(struct entry_table *table, struct entry_batch *batch)
{
	size_t count = batch->count;
	uint32_t keys[BATCH_LIMIT];

	batch->count = 0;
	if (table->has_stacks)
		TRY(stacks_intern_hashed(&table->stacks, batch->stacks, batch->hashes, count,
					 keys));
	for (size_t i = 0; i < count; i++) {
		if (table->has_stacks)
			batch->entries[i].stack = keys[i];
		else
			keys[i] = batch->entries[i].leaf >> table->leaf_shift;
		TRY(vec_cover(&table->first_entries, keys[i]));
		__builtin_prefetch(&table->first_entries.items[keys[i]]);
	}
	for (size_t i = 0; i < count; i++)
		if (table->first_entries.items[keys[i]])
			__builtin_prefetch(
				&table->entries.items[table->first_entries.items[keys[i]] - 1]);
	for (size_t i = 0; i < count; i++) {
		uint32_t *first = &table->first_entries.items[keys[i]];

		if (unlikely(!*first)) {
			TRY(vec_push(&table->entries, batch->entries[i]));
			*first = table->entries.count;
		} else if (!add_if_same(&table->entries.items[*first - 1], &batch->entries[i])) {
			TRY(add_to_later_entry(table, &batch->entries[i]));
		}
	}
	return NULL;
}

void entries_seal(struct entry_table *table)
{
	stacks_seal(&table->stacks);
	hash_index_release(&table->index);
	vec_release(&table->first_entries);
}

struct entry_move {
	struct entry_table *to, *from;
	size_t first_entry, first_stack;
};

static struct perch_error *seal_one(void *moves, size_t i, size_t worker UNUSED)
{
	entries_seal(((struct entry_move *)moves)[i].from);
	return NULL;
}

static struct perch_error *move_one(void *moves, size_t i, size_t worker UNUSED)
{
	struct entry_move move = ((struct entry_move *)moves)[i];
	struct histogram_entry *entries = move.to->entries.items + move.first_entry;
	struct stack *stacks = move.to->stacks.all.items + move.first_stack;

	memory_populate(entries, move.from->entries.count * sizeof(*entries));
	vec_for_each(entry, &move.from->entries) {
		entry->stack += move.first_stack;
		*entries++ = *entry;
	}
	vec_release(&move.from->entries);
	memory_populate(stacks, move.from->stacks.all.count * sizeof(*stacks));
	vec_for_each(stack, &move.from->stacks.all)
		*stacks++ = *stack;
	vec_release(&move.from->stacks.all);
	return NULL;
}

struct perch_error *entries_join(struct entry_table *table, struct entry_table *others,
				 size_t count)
{
	size_t entries = table->entries.count, stacks = table->stacks.all.count;
	struct entry_move moves[count];

	for (size_t i = 0; i < count; i++) {
		moves[i] = (struct entry_move){ table, &others[i], entries, stacks };
		entries += others[i].entries.count;
		stacks += others[i].stacks.all.count;
	}
	TRY(vec_reserve(&table->entries, entries + 1));
	TRY(vec_reserve(&table->stacks.all, stacks + 1));
	table->entries.count = entries;
	table->stacks.all.count = stacks;
	TRY(pool_for_each(count, seal_one, moves));
	return pool_for_each(count, move_one, moves);
}

void entries_release(struct entry_table *table)
{
	entries_seal(table);
	stacks_release(&table->stacks);
	vec_release(&table->entries);
}
