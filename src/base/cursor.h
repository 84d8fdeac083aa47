/*
 * base/cursor.h: the only way to read untrusted bytes.
 *
 * Failure sticks and later reads give zero, so check `overrun` once, at the end.
 */
#pragma once

#include <byteswap.h>
#include <string.h>

#include "base/macros.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* For arrays inside records, which need not be aligned. */
typedef uint64_t unaligned_u64 __attribute__((aligned(1), may_alias));

/* Bytes that someone else owns. */
struct span {
	const uint8_t *data;
	size_t size;
};

struct cursor {
	const uint8_t *pos, *end;
	bool swap; /* numbers are in the other byte order */
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ .pos = bytes,
				.end = size ? (const uint8_t *)bytes + size : bytes,
				.swap = swap,
				.overrun = false };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->pos);
}

static inline struct span cursor_rest(const struct cursor *c)
{
	return (struct span){ c->pos, cursor_left(c) };
}

static inline void cursor_fail(struct cursor *c)
{
	c->overrun = true;
	c->pos = c->end;
}

/* @count items of @size bytes, as they are; NULL if they are not all there. */
static inline const void *cursor_take(struct cursor *c, uint64_t count, size_t size)
{
	const uint8_t *start = c->pos;

	if (unlikely(count > cursor_left(c) / size)) { /* count * size could wrap */
		cursor_fail(c);
		return NULL;
	}
	if (count)
		c->pos += count * size;
	return start;
}

/* The next @size bytes; empty if they are not all there. */
static inline struct span cursor_span(struct cursor *c, uint64_t size)
{
	const uint8_t *data = cursor_take(c, size, 1);

	return (struct span){ data, data ? size : 0 };
}

/* From byte @offset of @bytes to their end. It has overrun if they are shorter. */
static inline struct cursor cursor_at(struct span bytes, uint64_t offset, bool swap)
{
	struct cursor c = cursor_over(bytes.data, bytes.size, swap);

	cursor_take(&c, offset, 1);
	return c;
}

/* A cursor over the next @size bytes. */
static inline struct cursor cursor_split(struct cursor *c, uint64_t size)
{
	const void *start = cursor_take(c, size, 1);
	struct cursor part = cursor_over(start, start ? size : 0, c->swap);

	part.overrun = c->overrun;
	return part;
}

/* The text up to and including the next NUL; "" if there is none. */
static inline const char *cursor_string(struct cursor *c)
{
	const uint8_t *nul = cursor_left(c) ? memchr(c->pos, 0, cursor_left(c)) : NULL;
	const char *text = (const char *)c->pos;

	if (!nul) {
		cursor_fail(c);
		return "";
	}
	c->pos = nul + 1;
	return text;
}

#define bswap_8(byte) (byte)
#define CURSOR_NUMBER(bits) \
	static inline uint##bits##_t cursor_u##bits(struct cursor *c) \
	{ \
		uint##bits##_t value; \
		if (unlikely(cursor_left(c) < sizeof(value))) { \
			cursor_fail(c); \
			return 0; \
		} \
		memcpy(&value, c->pos, sizeof(value)); \
		c->pos += sizeof(value); \
		if (c->swap) \
			value = bswap_##bits(value); \
		return value; \
	}
CURSOR_NUMBER(8)
CURSOR_NUMBER(16)
CURSOR_NUMBER(32)
CURSOR_NUMBER(64)
#undef CURSOR_NUMBER
