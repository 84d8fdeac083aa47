/*
 * stream/live/file_stamps.h: marks each MMAP2 record of code with which contents its file had.
 *
 * The kernel names a file by its build id, which two files may share, or by its inode, which stays
 * when the file is overwritten. A stamp, a short hash of the contents from identity_stamp(), tells
 * those apart.
 */
#pragma once

#include "base/arena.h"
#include "stream/live/live_record.h"

/* Set locator, and zero the rest. */
struct file_stamps {
	const struct locator *locator;

	struct map files; /* by mapped_file_key() */
	struct arena arena;
	struct drain_time { /* the time of day, exact and as file systems date a write */
		uint64_t exact_ns, coarse_ns;
	} last_drain, this_drain;
	struct bytes edited;
};

/* Call it before the first record can be made, and before each drain of the rings. */
void file_stamps_begin_drain(struct file_stamps *stamps);
/* Points @records, which are of one ring, at a copy with the stamps. */
MUST_USE struct perch_error *file_stamps_take(struct file_stamps *stamps, struct span *records);
void file_stamps_release(struct file_stamps *stamps);
