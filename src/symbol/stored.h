/* symbol/stored.h: reads the section that symbols_store() writes. */
#pragma once

#include "base/hash.h"
#include "symbol/stored_layout.h"
#include "symbol/symbols.h"
#include "symbol/table.h"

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
