/* base/leb128.h: numbers of variable length, as in DWARF. Bits past the 64th are dropped. */
#pragma once

#include "base/cursor.h"

static inline uint64_t cursor_leb128(struct cursor *c, bool is_signed)
{
	uint64_t value = 0;
	size_t shift = 0;
	uint8_t byte;

	do {
		byte = cursor_u8(c);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && byte & 0x40 && shift < 64)
		value |= UINT64_MAX << shift;
	return value;
}

static inline uint64_t cursor_uleb(struct cursor *c)
{
	return cursor_leb128(c, false);
}

/* As two's complement, so that arithmetic on damaged input wraps. */
static inline uint64_t cursor_sleb(struct cursor *c)
{
	return cursor_leb128(c, true);
}

static inline size_t leb128_size(uint64_t number)
{
	return (70 - __builtin_clzll(number | 1)) * 37 / 256; /* its bits / 7, rounded up */
}

static inline uint8_t *leb128_put(uint8_t *next, uint64_t number)
{
	for (; unlikely(number > 0x7f); number >>= 7)
		*next++ = number | 0x80;
	*next = number;
	return next + 1;
}

/* For bytes that leb128_put() wrote, which need no cursor. */
static inline uint64_t leb128_take(const uint8_t **next)
{
	uint64_t number = 0;

	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = *(*next)++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (likely(byte <= 0x7f))
			return number;
	}
}
