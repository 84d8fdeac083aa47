/*
 * analysis/row_paths.h: the list of the paths in a row's call tree.
 *
 * A stack is in the list of each of its callers, so a path is packed into about two bytes: the
 * distance from the entry before it, then its start, both as LEB128. The start's lowest bit says
 * that there is no entry before it, so that lists which were written apart can follow each other.
 */
#pragma once

#include "base/macros.h"

/* One entry's part in a row's call tree: its path, from position @start on, in the tree's order. */
struct row_path {
	uint32_t entry, start;
};

static inline size_t leb128_size(uint32_t number)
{
	return (38 - __builtin_clz(number | 1)) * 37 / 256; /* its bits / 7, rounded up */
}

static inline uint8_t *leb128_put(uint8_t *next, uint32_t number)
{
	for (; unlikely(number > 0x7f); number >>= 7)
		*next++ = number | 0x80;
	*next = number;
	return next + 1;
}

static inline uint32_t leb128_take(const uint8_t **next)
{
	uint32_t number = 0;

	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = *(*next)++;

		number |= (uint32_t)(byte & 0x7f) << shift;
		if (likely(byte <= 0x7f))
			return number;
	}
}

/* In both, @after is the entry before plus one, or 0 if there is none. */
static inline size_t row_path_size(struct row_path path, uint32_t after)
{
	return leb128_size(path.entry - after) + leb128_size(path.start * 2);
}

static inline uint8_t *row_path_put(uint8_t *next, struct row_path path, uint32_t after)
{
	return leb128_put(leb128_put(next, path.entry - after), path.start * 2 + !after);
}

/* Set next and left, and zero the rest. */
struct row_path_reader {
	const uint8_t *next;
	uint32_t left, after;
	uint32_t count; /* of the paths that were just read */
	struct row_path paths[128];
};

/* Reads some more, unless none is left. */
static inline bool row_paths_read(struct row_path_reader *reader)
{
	uint32_t count = MIN(reader->left, COUNT_OF(reader->paths)), after = reader->after;
	const uint8_t *next = reader->next;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t distance = leb128_take(&next), start = leb128_take(&next);

		after = (start % 2 ? 0 : after) + distance + 1;
		reader->paths[i] = (struct row_path){ after - 1, start / 2 };
	}
	reader->next = next;
	reader->after = after;
	reader->left -= count;
	return (reader->count = count);
}
