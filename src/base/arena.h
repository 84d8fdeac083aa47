/* base/arena.h: many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include "base/macros.h"

struct arena {
	struct arena_block *blocks;
	char *free_start;
	size_t free_size, total_size;
};

/* All of these give NULL when memory runs out, so wrap them in NEED(). */

/* Zeroed, and aligned for pointers and 64-bit numbers. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t limit);
char *arena_strdup(struct arena *arena, const char *text);
PRINTF(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);

#define arena_new(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))

void arena_release(struct arena *arena);
