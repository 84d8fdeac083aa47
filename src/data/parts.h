/*
 * data/parts.h: the files that make up a recording.
 *
 * There is one, unless `perf record --threads` wrote a directory. Then `data` has the header, and
 * `data.0` and so on have bare records, from one of perf's threads each.
 */
#pragma once

#include "data/recording.h"
#include "data/walk.h"

struct part {
	struct byte_stream input;
	struct record_walk walk;
	uint64_t time_reached; /* how far it is read, in ns; the caller updates it */
};

/* The first part has the header. */
struct parts {
	VEC(struct part *) list;
	struct block_pool pool;
};

/* Fills in what the header says of @recording. Call parts_release() even if this fails. */
MUST_USE struct perch_error *parts_open(struct parts *parts, const char *path,
					const struct notes *notes, struct recording *recording);
/* The part that is furthest behind in time; NULL when all have ended. */
struct part *parts_next(const struct parts *parts);
/* The share of the bytes that has been read, from 0 to 1; negative for a pipe. */
double parts_progress(const struct parts *parts);
void parts_release(struct parts *parts);
