/* base/build_id.h: the identity that a linker gives a binary. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/macros.h"

enum {
	BUILD_ID_MAX = 20,
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX + 1
};

/* perf.data has room for 20 bytes, so a longer one is cut. Bytes past @size are zero. */
struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

/* Old recordings pad a short id with zeros and give no size, so sizes are not compared. */
static inline bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

static inline char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		sprintf(text + 2 * i, "%02x", id->bytes[i]);
	return text;
}
