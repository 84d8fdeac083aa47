/* base/radix_sort.h: sorts by a 64-bit key in linear time. Equal items keep their order. */
#pragma once

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum {
	RADIX_BITS = 11,
	RADIX_VALUES = 1 << RADIX_BITS
};

static inline uint64_t radix_key(const char *item)
{
	return *(const uint64_t *)item;
}

static ALWAYS_INLINE void radix_pass(const char *from, char *to, size_t bytes, size_t size,
				     unsigned shift)
{
	size_t positions[RADIX_VALUES] = {}, total = 0;

	for (size_t at = 0; at < bytes; at += size)
		positions[(radix_key(from + at) >> shift) % RADIX_VALUES] += size;
	for (size_t digit = 0; digit < RADIX_VALUES; digit++) {
		total += positions[digit];
		positions[digit] = total - positions[digit];
	}
	for (size_t at = 0; at < bytes; at += size) {
		size_t *position = &positions[(radix_key(from + at) >> shift) % RADIX_VALUES];

		memcpy(to + *position, from + at, size);
		*position += size;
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
	AUTO(memory_release) char *spare = NEED(malloc(bytes));

	memory_use_huge_pages(spare, bytes);
	memory_populate(spare, bytes);
	while (varying_bits) {
		unsigned shift = __builtin_ctzll(varying_bits);
		char *to = from == spare ? items : spare;

		radix_pass(from, to, bytes, size, shift);
		varying_bits &= ~((RADIX_VALUES - 1ULL) << shift);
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
