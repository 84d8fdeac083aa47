/*
 * elf/image.h: a file's bytes in memory, each block read when it is first wanted.
 *
 * A mapping would be simpler, but raises SIGBUS once its file is cut, and changes under a parser
 * that has checked it. Here what was read stays as it was, and what was not is zero.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/notes.h"

/* Safe on any thread. */
struct image {
	char *path;
	struct span bytes;  /* a NUL follows them */
	struct stat status; /* when it was opened; zero if it was never on disk */
	const struct notes *notes;
	atomic_bool is_lost; /* the file has changed, so no more of it can be read */

	bool *has_block; /* NULL if all of it is in memory */
	int fd;
	pthread_mutex_t lock;
};

/* With @is_whole, all is read now. @fd stays the caller's. */
MUST_USE struct perch_error *image_from_fd(const char *path, int fd, bool is_whole,
					   struct image **image);
/* Takes over @bytes, even on failure. @name is for messages. */
MUST_USE struct perch_error *image_from_bytes(const char *name, struct bytes *bytes,
					      struct image **image);

/* Where a part is or will be; empty unless all of it is in the file. */
struct span image_span(const struct image *image, uint64_t offset, uint64_t size);
/* Fills @part, and gives it back; empty if it is lost. Bytes that are not the image's pass through.
 */
struct span image_fetch(struct image *image, struct span part);
/* Fetches as much of @size bytes from @offset as the file has. */
struct span image_fetch_from(struct image *image, uint64_t offset, uint64_t size);
/* Likewise fills a text, as far as its NUL or past the longest name; NULL if it is lost. */
const char *image_fetch_text(struct image *image, const char *text);
/* Copies @part to @buffer without keeping it. False if it is lost. */
bool image_copy(struct image *image, struct span part, void *buffer);
/* CRC-32 of the whole file. */
uint32_t image_checksum(struct image *image);

/* Whether @status is of the same inode, and if so whether that is as it was. */
bool image_has_inode(const struct image *image, const struct stat *status);
bool image_is_current(const struct image *image, const struct stat *status);

void image_free(struct image *image);
DEFINE_RELEASE(image_release, struct image *, image_free)
