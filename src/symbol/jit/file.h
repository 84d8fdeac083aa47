/* symbol/jit/file.h: reading a file that a profiled process writes, as it grows. */
#pragma once

#include "symbol/sample_clock.h"

/* Zero all but the first three fields. */
struct jit_file {
	const char *path;
	uint64_t device, inode; /* of the file that the process is known to have had, or 0 */

	bool may_start_over; /* if it is cut or replaced; otherwise that ends the reading */
	struct span stored;  /* a copy from the recording, which is read in its place */
	uint64_t seen_inode, seen_size;
	uint64_t seen_tail; /* a hash of the last bytes seen: it may be written anew, and longer */
	struct timespec seen_change;
	struct time_bounds written; /* when the last of what was read was */
	uint64_t awaited_size;	    /* below which the caller can use no more */
	uint64_t used_size;	    /* for the caller to advance past whole records */
	bool was_found;
	const char *why_refused; /* with the remedy; no more of it is read */
};

/*
 * If the file has grown, gives all after @file->used_size, with a NUL after it, in the dso's
 * arena. Otherwise *@size is 0.
 */
MUST_USE struct perch_error *jit_file_read_more(struct jit_file *file, struct dso *dso,
						char **bytes, size_t *size);
/* Stops reading it, and keeps @reason as @file->why_refused, with a warning if some was used. */
MUST_USE struct perch_error *jit_file_refuse(struct jit_file *file, struct dso *dso,
					     struct perch_error *reason);
