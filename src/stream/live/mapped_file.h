/* stream/live/mapped_file.h: the file behind a live mapping, even if deleted or in a container. */
#pragma once

#include <pthread.h>

#include "abi/record.h"
#include "base/hash.h"

/* A hash of all that a record says of which file it is. */
uint64_t mapped_file_key(const struct record_mmap *map);

struct file_identity {
	struct build_id build_id;
	uint32_t stamp;
};

/* Zero if it is no binary, or no path leads to it any more. */
struct file_identity mapped_file_identify(const struct record_mmap *map);
/* -1 if it is no file, or out of reach. */
int mapped_file_open(const struct record_mmap *map);

/* Files that one thread opens in time, for another to use later. A zeroed set is empty. */
struct mapped_files {
	pthread_mutex_t lock;
	struct map descriptors;
};

/* Opens the file of a user's MMAP record, unless it has been opened before. */
MUST_USE struct perch_error *mapped_files_hold(struct mapped_files *files,
					       const struct record_mmap *map);
/* Hands its descriptor over, once; otherwise gives -1. */
int mapped_files_take(struct mapped_files *files, const struct record_mmap *map);
void mapped_files_release(struct mapped_files *files);
