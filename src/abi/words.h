/* abi/words.h: an array of 64-bit words inside a record, read in place in either byte order. */
#pragma once

#include "base/bytes.h"

struct words {
	const unaligned_u64 *items;
	size_t count;
	bool swapped; /* the items are in the other byte order */
};

static inline uint64_t words_at(const struct words *words, size_t i)
{
	return words->swapped ? bswap_64(words->items[i]) : words->items[i];
}

/* @count entries of @width words each. */
static inline struct words words_take(struct cursor *c, uint64_t count, size_t width)
{
	const void *items = cursor_take(c, count, width * sizeof(uint64_t));

	return (struct words){ .items = items,
			       .count = items ? count * width : 0,
			       .swapped = c->swap };
}

static inline void words_put(struct bytes *out, const struct words *words)
{
	if (words->swapped == out->swap) {
		bytes_put(out, words->items, words->count * sizeof(uint64_t));
		return;
	}
	for (size_t i = 0; i < words->count; i++)
		bytes_put_u64(out, words_at(words, i));
}
