/* symbol/jit/file.h: reading a file that a profiled process writes, as it grows. */
#pragma once

#include "symbol/sample_clock.h"

/* Set @path, @device and @inode, and zero the rest. */
struct jit_file {
	const char *path;
	uint64_t device, inode; /* of the file that the process is known to have had, or 0 */

	bool may_start_over; /* if it is truncated or replaced; else reading ends */
	struct span stored;  /* the recording's copy, which is read instead */
	uint64_t seen_inode, seen_size;
	uint64_t seen_tail; /* hash of the last bytes read, to notice a longer rewrite */
	struct timespec seen_change;
	struct time_bounds written; /* when the last bytes read were written */
	uint64_t awaited_size;	    /* the caller can use no more until it is this long */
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
