/*
 * analysis/row_paths.h: the list of the paths in a row's call tree.
 *
 * A stack is in the list of each of its callers, so a path is packed into a byte or two of LEB128:
 *
 *	the entries skipped since the path before, times 2, plus 1 if a start follows
 *	the start, times 2, plus 1 if there is no path before
 *
 * Without a start, it has that of the path before. Lists that were written apart can be joined.
 */
#pragma once

#include "base/leb128.h"

/* One entry's part in a row's call tree: its path, from position @start on, in the tree's order. */
struct row_path {
	uint32_t entry, start;
};

/* The end of a list. It is zero while that is empty. */
struct row_path_tail {
	uint32_t next_entry, start;
};

static inline bool row_path_needs_start(struct row_path path, struct row_path_tail tail)
{
	return (path.start != tail.start) | !tail.next_entry;
}

static inline size_t row_path_size(struct row_path path, struct row_path_tail tail)
{
	return leb128_size((path.entry - tail.next_entry) * 2ULL) +
	       row_path_needs_start(path, tail) * leb128_size(path.start * 2ULL);
}

static inline uint8_t *row_path_put(uint8_t *next, struct row_path path, struct row_path_tail tail)
{
	bool needs_start = row_path_needs_start(path, tail);

	next = leb128_put(next, (path.entry - tail.next_entry) * 2ULL + needs_start);
	return needs_start ? leb128_put(next, path.start * 2ULL + !tail.next_entry) : next;
}

/* Set next and left, and zero the rest. */
struct row_path_reader {
	const uint8_t *next;
	uint32_t left;
	struct row_path_tail tail;
	uint32_t count; /* of the paths that were just read */
	struct row_path paths[128];
};

/* Reads some more, unless none is left. */
static inline bool row_paths_read(struct row_path_reader *reader)
{
	uint32_t count = MIN(reader->left, COUNT_OF(reader->paths));
	struct row_path_tail tail = reader->tail;
	const uint8_t *next = reader->next;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t skipped = leb128_take(&next);

		if (skipped % 2) {
			uint64_t start = leb128_take(&next);

			tail = (struct row_path_tail){ start % 2 ? 0 : tail.next_entry, start / 2 };
		}
		tail.next_entry += skipped / 2;
		reader->paths[i] = (struct row_path){ tail.next_entry++, tail.start };
	}
	reader->next = next;
	reader->tail = tail;
	reader->left -= count;
	return (reader->count = count);
}
