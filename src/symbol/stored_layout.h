/* symbol/stored_layout.h: the layout of the section in which a recording carries its names. */
#pragma once

#include "base/bytes.h"
#include "base/cursor.h"

enum {
	STORED_VERSION = 1,
	STORED_LARGEST = 1 << 30 /* once it is decompressed */
};

/* A dso's parts each have a tag and a size, so that a reader can pass over newer ones. */
enum stored_part {
	STORED_SYMBOLS = 1,
	STORED_WHY_NAMELESS,
	STORED_FINGERPRINT,
	STORED_LINES,
	STORED_JIT_MAP,
	STORED_JITDUMP,	    /* one for each */
	STORED_OVERWRITTEN, /* from 0.1.0, which kept the first names */
	STORED_OWNER,
	STORED_COPY,   /* one for each */
	STORED_STAMP,  /* comes first, as it is part of the key */
	STORED_CALLEE, /* one for each */
	STORED_UNNAMED
};

/* A symbol's flags, above the bits of its rank. */
enum {
	STORED_RANK_BITS = 7,
	STORED_IS_STUB = 8,
	STORED_IS_FAMILIAR = 16
};

/* Numbers in the section are little-endian on any machine. */
static inline struct cursor stored_cursor(const void *bytes, size_t size)
{
	return cursor_over(bytes, size, HOST_IS_BIG_ENDIAN);
}

static inline void stored_put_text(struct bytes *b, const char *text)
{
	bytes_put(b, text ?: "", strlen(text ?: "") + 1);
}

/* Starts a part. Pass the result to stored_end(), which fills in the part's size. */
static inline size_t stored_begin(struct bytes *b, enum stored_part part)
{
	bytes_put_u8(b, part);
	bytes_put_u32(b, 0);
	return b->size - sizeof(uint32_t);
}

static inline void stored_end(struct bytes *b, size_t size_at)
{
	bytes_set_u32(b, size_at, b->size - size_at - sizeof(uint32_t));
}
