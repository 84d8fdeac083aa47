#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum {
	ALIGNMENT = 8,
	SMALLEST_BLOCK = 1024,
	LARGEST_BLOCK = 128 << 10
};

struct arena_block {
	struct arena_block *older;
	_Alignas(ALIGNMENT) char bytes[];
};

static char *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = malloc(sizeof(*block) + size);

	if (!block)
		return NULL;
	memory_populate(block, size);
	block->older = arena->blocks;
	arena->blocks = block;
	arena->total_size += size;
	return block->bytes;
}

static void *take(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = ROUND_UP(MAX(size, 1), ALIGNMENT);
	if (size > arena->free_size) {
		size_t block_size = MIN(MAX(arena->total_size, SMALLEST_BLOCK), LARGEST_BLOCK);

		if (size > block_size / 4)
			return add_block(arena, size);
		char *block = add_block(arena, block_size);
		if (!block)
			return NULL;
		arena->free_start = block;
		arena->free_size = block_size;
	}
	arena->free_start += size;
	arena->free_size -= size;
	return arena->free_start - size;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return NULL;
	void *memory = take(arena, total);
	return memory ? memset(memory, 0, total) : NULL;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = take(arena, size);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	char *copy = take(arena, length + 1);

	if (copy)
		*(char *)mempcpy(copy, text, length) = '\0';
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return NULL;
	char *copy = arena_strdup(arena, text);
	free(text);
	return copy;
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct arena){};
}
