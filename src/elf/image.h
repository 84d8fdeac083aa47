/*
 * elf/image.h: a file's bytes in memory, each block read when it is first wanted.
 *
 * mmap() would be simpler, but it raises SIGBUS once the file is truncated, and its bytes can
 * change after a parser has checked them. In an image, what was read stays as it was, and what was
 * not is zero. To "fetch" a part is to make sure that it has been read.
 */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/notes.h"
#include "base/pool.h"

/* Safe on any thread. */
struct image {
	char *path;
	struct span bytes;  /* a NUL follows them */
	struct stat status; /* when it was opened; zero if it was never on disk */
	const struct notes *notes;
	atomic_bool is_lost; /* the file has changed, so no more of it can be read */

	atomic_uchar *blocks; /* the state of each; NULL if all of it is in memory */
	struct ticket reads;  /* advances as each read of blocks ends */
	int fd;
};

/* With @is_whole, all is read now. @fd stays the caller's. */
MUST_USE struct perch_error *image_from_fd(const char *path, int fd, bool is_whole,
					   struct image **image);
/* Takes over @bytes, even on failure. @name is for messages. */
MUST_USE struct perch_error *image_from_bytes(const char *name, struct bytes *bytes,
					      struct image **image);

/* The address of a part of the file, without fetching it; empty unless the file has all of it. */
struct span image_span(const struct image *image, uint64_t offset, uint64_t size);
/*
 * Reads @part if need be, and returns it; empty if the file has changed. A span that lies outside
 * the image is returned as it is.
 */
struct span image_fetch(struct image *image, struct span part);
/* Fetches as much of @size bytes from @offset as the file has. */
struct span image_fetch_from(struct image *image, uint64_t offset, uint64_t size);
/* Fetches a string, up to its NUL or just past LONGEST_NAME; NULL if the file has changed. */
const char *image_fetch_text(struct image *image, const char *text);
/* Copies @part to @buffer without keeping it in the image. False if the file has changed. */
bool image_copy(struct image *image, struct span part, void *buffer);
/* CRC-32 of the whole file. */
uint32_t image_checksum(struct image *image);

void image_free(struct image *image);
DEFINE_RELEASE(image_release, struct image *, image_free)

/* The string at @offset in a section, or NULL. It always ends: a NUL comes after every section. */
static inline const char *elf_text_at(struct span texts, uint64_t offset)
{
	return offset < texts.size ? (const char *)texts.data + offset : NULL;
}
