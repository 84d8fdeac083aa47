/* symbol/stored.h: the layout and the reader of the section that symbols_store() writes. */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"
#include "symbol/symbols.h"
#include "symbol/table.h"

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
	STORED_COPY,  /* one for each */
	STORED_STAMP, /* comes first, as it is part of the key */
	STORED_CALLEE /* one for each */
};

/* A symbol's flags, above the bits of its rank. */
enum {
	STORED_RANK_BITS = 7,
	STORED_IS_STUB = 8
};

struct stored_dso {
	struct dso_key key; /* with the build id that its file turned out to have */
	struct cursor parts;
	uint32_t next; /* the next with a path of the same hash, plus one */
};

/* A zeroed one is empty. */
struct stored {
	struct bytes plain;
	VEC(struct stored_dso) dsos;
	struct map by_path; /* by a path's hash: the first index in @dsos, plus one */
};

/* What identifies a file that has no build id. */
struct fingerprint {
	uint64_t size; /* 0 if there is none */
	uint32_t checksum;
};

/* What was stored for one dso. */
struct stored_names {
	struct table table; /* by offset into the dso */
	const char *why_nameless;
	struct map lines; /* by offset: a cursor over its source locations */
};

/* A section that is damaged or too new gets a warning, and counts as empty. */
MUST_USE struct perch_error *stored_read(struct stored *stored, struct span section,
					 const struct notes *notes);
/* Gives a key that has only an inode the build id that the recorder found, or none. */
void stored_identify(const struct stored *stored, struct dso_key *key);
/* Gives a new dso what was stored for it. */
MUST_USE struct perch_error *stored_attach(const struct stored *stored, struct dso *dso);
/* Leaves @locations alone if none were stored for @offset. */
MUST_USE struct perch_error *stored_find_lines(struct dso *dso, uint64_t offset,
					       struct source_locations *locations);
void stored_release(struct stored *stored);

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
