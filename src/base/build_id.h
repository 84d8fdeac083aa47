/* base/build_id.h: the identity that a linker gives a binary. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/macros.h"

enum {
	/* Bytes, as in debuginfod; a file with a longer id counts as having none. */
	BUILD_ID_MAX = 64,
	BUILD_ID_FIELD = 20, /* bytes of room in perf.data, to which perf truncates a longer id */
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX + 1
};

/* Bytes past @size are zero. */
struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

static inline struct build_id build_id_of(const void *bytes, size_t size)
{
	struct build_id id = { .size = size <= BUILD_ID_MAX ? size : 0 };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

/*
 * Old recordings pad a short id with zeros and give no size, so sizes are not compared. An id that
 * fills the field may have been cut, and equals any that starts with it.
 */
static inline bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
	bool may_be_cut = a->size == BUILD_ID_FIELD || b->size == BUILD_ID_FIELD;

	return memcmp(a->bytes, b->bytes, may_be_cut ? BUILD_ID_FIELD : BUILD_ID_MAX) == 0;
}

static inline char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		sprintf(text + 2 * i, "%02x", id->bytes[i]);
	return text;
}
