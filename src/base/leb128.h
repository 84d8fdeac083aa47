/* base/leb128.h: DWARF's numbers of variable length. Bits past the 64th are dropped. */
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
