/*
 * base/bytes.h: a growing buffer to build binary data in: the inverse of a cursor.
 *
 * A zeroed one is empty. Failure sticks, so call bytes_check() once, at the end.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct bytes {
	uint8_t *data;
	size_t size, capacity;
	bool swap; /* write numbers in the other byte order */
	bool failed;
};

/* Adds @size bytes for the caller to fill; NULL on failure. */
void *bytes_extend(struct bytes *b, size_t size);
void bytes_put(struct bytes *b, const void *data, size_t size);
void bytes_put_zeros(struct bytes *b, size_t count);
void bytes_release(struct bytes *b);

/* Valid until more is added. */
static inline struct span bytes_span(const struct bytes *b)
{
	return (struct span){ b->data, b->size };
}

MUST_USE static inline struct perch_error *bytes_check(const struct bytes *b)
{
	return b->failed ? error_no_memory() : NULL;
}

/* bytes_put_uN() appends; bytes_set_uN() fills in a length once it is known. */
#define BYTES_NUMBER(bits) \
	static inline void bytes_set_u##bits(struct bytes *b, size_t at, uint##bits##_t value) \
	{ \
		if (b->swap) \
			value = bswap_##bits(value); \
		if (!b->failed) \
			memcpy(b->data + at, &value, sizeof(value)); \
	} \
	static inline void bytes_put_u##bits(struct bytes *b, uint##bits##_t value) \
	{ \
		if (bytes_extend(b, sizeof(value))) \
			bytes_set_u##bits(b, b->size - sizeof(value), value); \
	}
BYTES_NUMBER(8)
BYTES_NUMBER(16)
BYTES_NUMBER(32)
BYTES_NUMBER(64)
#undef BYTES_NUMBER
