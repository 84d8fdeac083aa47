/*
 * symbol/source_proof.h: what DWARF says of a source file, to check that it has not changed since.
 */
#pragma once

#include "base/md5.h"
#include "symbol/symbols.h"

struct source_proof {
	const uint8_t *md5;   /* of its text; NULL unless the compiler gave one */
	const char *function; /* one that it defines, as the source spells it; or NULL */
	uint32_t function_line;
	struct timespec ran_by; /* a time of day by which the code existed; or 0 */
};

/* @path is the file of one of the locations that dso_source() gives for @offset. */
MUST_USE struct perch_error *dso_source_proof(struct dso *dso, uint64_t offset, const char *path,
					      struct source_proof *proof);
/* The column of the innermost location at @offset, in bytes from 1; 0 if the compiler gave none. */
MUST_USE struct perch_error *dso_source_column(struct dso *dso, uint64_t offset, uint32_t *column);
