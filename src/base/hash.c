#include "base/hash.h"

#include "base/memory.h"

uint64_t hash_bytes(const void *bytes, size_t size)
{
	const char *next = bytes;
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		memcpy(&word, next, sizeof(word));
		hash = hash_mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | (uint8_t)*next++;
	return hash_mix(hash, word);
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.hash;

	while (index->slots[at & index->mask].position)
		at++;
	index->slots[at & index->mask] = slot;
	index->count++;
}

static struct perch_error *grow(struct hash_index *index)
{
	struct hash_index grown = { .mask = index->slots ? index->mask * 2 + 1 : 15 };

	if (index->mask >= UINT32_MAX / 2)
		return error_no_memory();
	grown.slots = NEED(calloc((size_t)grown.mask + 1, sizeof(*grown.slots)));
	memory_use_huge_pages(grown.slots, ((size_t)grown.mask + 1) * sizeof(*grown.slots));
	memory_populate(grown.slots, ((size_t)grown.mask + 1) * sizeof(*grown.slots));
	for (size_t i = 0; index->slots && i <= index->mask; i++)
		if (index->slots[i].position)
			place(&grown, index->slots[i]);
	free(index->slots);
	*index = grown;
	return NULL;
}

struct perch_error *hash_index_add(struct hash_index *index, uint64_t hash, size_t position)
{
	if (index->count >= index->mask / 4 * 3)
		TRY(grow(index));
	place(index, (struct hash_slot){ (uint32_t)hash, (uint32_t)position + 1 });
	return NULL;
}

void hash_index_release(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){};
}

struct map_entry *map_entry(struct map *map, uint64_t key)
{
	struct map_entry *entry = map_find(map, key);

	if (entry)
		return entry;
	if (vec_reserve(&map->entries, map->entries.count + 1) ||
	    hash_index_add(&map->index, hash_mix(0, key), map->entries.count))
		return NULL;
	entry = &map->entries.items[map->entries.count++];
	*entry = (struct map_entry){ .key = key };
	return entry;
}

static uint32_t slot_of(const struct map *map, const struct map_entry *entry)
{
	uint32_t at = hash_mix(0, entry->key);

	while (map->index.slots[at & map->index.mask].position != entry - map->entries.items + 1)
		at++;
	return at & map->index.mask;
}

/* A search ends at a free slot, so the slots after this one are inserted again. */
static void free_slot(struct hash_index *index, uint32_t at)
{
	index->slots[at].position = 0;
	index->count--;
	while (index->slots[++at & index->mask].position) {
		struct hash_slot slot = index->slots[at & index->mask];

		index->slots[at & index->mask].position = 0;
		index->count--;
		place(index, slot);
	}
}

void map_remove(struct map *map, struct map_entry *entry)
{
	const struct map_entry *last = &map->entries.items[--map->entries.count];

	free_slot(&map->index, slot_of(map, entry));
	if (entry == last)
		return;
	map->index.slots[slot_of(map, last)].position = entry - map->entries.items + 1;
	*entry = *last;
}

void map_release(struct map *map)
{
	vec_release(&map->entries);
	hash_index_release(&map->index);
}

const char *string_pool_intern(struct string_pool *pool, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	uint64_t hash = hash_bytes(text, length);
	struct hash_search search = hash_search_start(&pool->index, hash);

	for (uint32_t i; hash_search_next(&search, &i);) {
		const char *known = pool->strings.items[i];

		if (strncmp(known, text, length) == 0 && !known[length])
			return known;
	}
	const char *copy = arena_strndup(&pool->arena, text, length);
	if (!copy || vec_push(&pool->strings, copy) ||
	    hash_index_add(&pool->index, hash, pool->strings.count - 1))
		return NULL;
	return copy;
}

void string_pool_release(struct string_pool *pool)
{
	vec_release(&pool->strings);
	hash_index_release(&pool->index);
	arena_release(&pool->arena);
}
