/* base/radix_sort.h: sorts by a 64-bit key in linear time. Equal items keep their order. */
#pragma once

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum {
	RADIX_MOST_BITS = 11,
	RADIX_FEW_ITEMS = 32 /* too few to pay for a pass */
};

static inline uint64_t radix_key(const char *item)
{
	return *(const uint64_t *)item;
}

static ALWAYS_INLINE void radix_pass(const char *from, char *to, size_t bytes, size_t size,
				     unsigned shift, size_t mask)
{
	size_t positions[1 << RADIX_MOST_BITS], total = 0;

	memset(positions, 0, (mask + 1) * sizeof(*positions));
	for (size_t at = 0; at < bytes; at += size)
		positions[(radix_key(from + at) >> shift) & mask] += size;
	for (size_t digit = 0; digit <= mask; digit++) {
		total += positions[digit];
		positions[digit] = total - positions[digit];
	}
	for (size_t at = 0; at < bytes; at += size) {
		size_t *position = &positions[(radix_key(from + at) >> shift) & mask];

		memcpy(to + *position, from + at, size);
		*position += size;
	}
}

static ALWAYS_INLINE void radix_sort_few(char *items, size_t bytes, size_t size)
{
	char item[size];

	for (size_t at = size; at < bytes; at += size) {
		uint64_t key = radix_key(items + at);
		size_t to = at;

		memcpy(item, items + at, size);
		for (; to && radix_key(items + to - size) > key; to -= size)
			memcpy(items + to, items + to - size, size);
		memcpy(items + to, item, size);
	}
}

/* Inlined, so that @size is a constant. */
MUST_USE static ALWAYS_INLINE struct perch_error *radix_sort(void *items, size_t count, size_t size)
{
	char *from = items;
	size_t bytes = count * size;
	uint64_t varying_bits = 0;
	bool is_sorted = true;

	for (size_t at = size; at < bytes; at += size) {
		varying_bits |= radix_key(from + at) ^ radix_key(from + at - size);
		is_sorted &= radix_key(from + at) >= radix_key(from + at - size);
	}
	if (is_sorted)
		return NULL;
	if (count <= RADIX_FEW_ITEMS) {
		radix_sort_few(items, bytes, size);
		return NULL;
	}
	size_t mask = count >> RADIX_MOST_BITS ? (1 << RADIX_MOST_BITS) - 1 : UINT8_MAX;
	AUTO(memory_release) char *spare = NEED(malloc(bytes));

	memory_use_huge_pages(spare, bytes);
	memory_populate(spare, bytes);
	while (varying_bits) {
		unsigned shift = __builtin_ctzll(varying_bits);
		char *to = from == spare ? items : spare;

		radix_pass(from, to, bytes, size, shift, mask);
		varying_bits &= ~((uint64_t)mask << shift);
		from = to;
	}
	if (from == spare)
		memcpy(items, spare, bytes);
	return NULL;
}

/* Sorts a VEC by @key, a uint64_t that is its items' first member. Gives an error. */
#define vec_radix_sort(vec, key) \
	({ \
		_Static_assert(offsetof(typeof(*(vec)->items), key) == 0 && \
				       sizeof((vec)->items->key) == sizeof(uint64_t), \
			       "the key comes first"); \
		radix_sort((vec)->items, (vec)->count, sizeof(*(vec)->items)); \
	})
