/* base/hash.h: hashing, and the tables built on it. A zeroed table is empty. */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "base/vec.h"

/* The high bits of a product with it are well mixed. */
#define HASH_FACTOR 0x9e3779b97f4a7c15ULL

/* Folds @value into @hash. Start from 0. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	uint64_t product = (hash ^ value) * HASH_FACTOR;

	return product ^ (product >> 32);
}

uint64_t hash_bytes(const void *bytes, size_t size);

/*
 * Finds items, by hash, in an array that the caller keeps:
 *
 *	struct hash_search search = hash_search_start(&index, hash);
 *	for (uint32_t i; hash_search_next(&search, &i);)
 *		if (same(&items[i], key))
 *			return i;
 *	TRY(hash_index_add(&index, hash, position_of_the_new_item));
 */
struct hash_index {
	struct hash_slot {
		uint32_t hash;
		uint32_t position; /* plus one, as zero marks a free slot */
	} * slots;
	uint32_t mask, count;
};

struct hash_search {
	const struct hash_index *index;
	uint32_t hash, slot;
};

static inline struct hash_search hash_search_start(const struct hash_index *index, uint64_t hash)
{
	return (struct hash_search){ .index = index,
				     .hash = (uint32_t)hash,
				     .slot = (uint32_t)hash };
}

static inline bool hash_search_next(struct hash_search *search, uint32_t *position)
{
	while (likely(search->index->slots)) {
		struct hash_slot slot = search->index->slots[search->slot++ & search->index->mask];

		if (!slot.position)
			break;
		if (slot.hash == search->hash) {
			*position = slot.position - 1;
			return true;
		}
	}
	return false;
}

/* Prefetches the slot where a search for @hash will begin. */
static inline void hash_index_prefetch(const struct hash_index *index, uint64_t hash)
{
	if (index->slots)
		PREFETCH(&index->slots[hash & index->mask]);
}

MUST_USE struct perch_error *hash_index_add(struct hash_index *index, uint64_t hash,
					    size_t position);
void hash_index_release(struct hash_index *index);

/* From a 64-bit key to a number or a pointer. Entries are in the order they were added. */
struct map {
	VEC(struct map_entry) entries;
	struct hash_index index;
};

struct map_entry {
	uint64_t key;
	union {
		uint64_t number;
		void *pointer;
	};
};

/* NULL if absent. An entry moves when another is added. */
static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
	struct hash_search search = hash_search_start(&map->index, hash_mix(0, key));

	for (uint32_t i; hash_search_next(&search, &i);)
		if (map->entries.items[i].key == key)
			return &map->entries.items[i];
	return NULL;
}

/* The pointer that @key leads to; NULL if absent. */
static inline void *map_pointer(const struct map *map, uint64_t key)
{
	const struct map_entry *entry = map_find(map, key);

	return entry ? entry->pointer : NULL;
}

/* @value, a @type *, is each of the map's pointers in turn, except NULL. Do not break out of it. */
#define map_for_each_pointer(type, value, map) \
	vec_for_each(entry_, &(map)->entries) \
		for (type *value = entry_->pointer; value; value = NULL)

/* Finds the entry, or adds it with a zero value. NULL when memory runs out. */
struct map_entry *map_entry(struct map *map, uint64_t key);
/* The last entry moves into the position of @entry. */
void map_remove(struct map *map, struct map_entry *entry);
void map_release(struct map *map);

/* Interned strings: one copy of each, so that equal strings are equal pointers. */
struct string_pool {
	VEC(const char *) strings;
	struct hash_index index;
	struct arena arena;
};

/* Reads at most @limit bytes of @text. NULL when memory runs out. */
const char *string_pool_intern(struct string_pool *pool, const char *text, size_t limit);
void string_pool_release(struct string_pool *pool);
