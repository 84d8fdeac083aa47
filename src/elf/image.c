/* elf/image.c: reads blocks into reserved memory, for as long as the file is unchanged. */
#include "elf/image.h"

#include <errno.h>
#include <fcntl.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "elf/limits.h"

enum {
	BLOCK = 4096,
	SMALL_FILE = 64 << 10 /* bytes; such a file is read whole */
};

enum block_state {
	ON_DISK,
	BEING_READ,
	IN_MEMORY
};

/* Whether @status is of the image's file, unchanged since it was opened. */
static bool image_is_current(const struct image *image, const struct stat *status)
{
	return is_same_file(status, &image->status) && status->st_size == image->status.st_size &&
	       status->st_mtim.tv_sec == image->status.st_mtim.tv_sec &&
	       status->st_mtim.tv_nsec == image->status.st_mtim.tv_nsec;
}

/* A write changes the file's time before its bytes, so the check comes last. */
static bool read_unchanged(const struct image *image, int fd, uint8_t *to, size_t size, off_t from)
{
	struct stat status;

	return fd_read_at(fd, to, size, from) == (ssize_t)size && fstat(fd, &status) == 0 &&
	       image_is_current(image, &status);
}

static bool read_part(struct image *image, uint8_t *to, size_t size, off_t from)
{
	AUTO(fd_release) int reopened = -1;

	if (image->is_lost)
		return false;
	if (image->fd < 0)
		error_free(file_open_regular(image->path, &reopened));
	if (read_unchanged(image, MAX(image->fd, reopened), to, size, from))
		return true;
	memset(to, 0, size);
	if (!atomic_exchange(&image->is_lost, true))
		note(image->notes, NOTE_WARNING,
		     "'%s' changed or became unreadable while in use, so names, lines or callers "
		     "from it are missing; remove such a file before copying another there",
		     image->path);
	return false;
}

static struct perch_error *new_image(const char *path, struct image **image)
{
	*image = NEED(calloc(1, sizeof(**image)));
	(*image)->fd = -1;
	(*image)->path = NEED(strdup(path));
	return NULL;
}

static struct perch_error *read_whole(struct image *image, int fd, size_t size)
{
	uint8_t *copy = NEED(malloc(size + 1));

	memory_use_huge_pages(copy, size);
	memory_populate(copy, size);
	copy[size] = '\0';
	image->bytes = (struct span){ copy, size };
	if (!read_unchanged(image, fd, copy, size, 0))
		return error_new(NULL, "cannot read all of '%s'", image->path);
	return NULL;
}

/* The bytes, their NUL, and a state for each block. */
static size_t room_for(size_t size)
{
	return size + 1 + size / BLOCK + 1;
}

static struct perch_error *set_room_aside(struct image *image, int fd, size_t size)
{
	uint8_t *room = mmap(NULL, room_for(size), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (room == MAP_FAILED)
		return error_os(errno, "check 'ulimit -v'", "cannot make room for '%s'",
				image->path);
	madvise(room, room_for(size), MADV_NOHUGEPAGE);
	image->bytes = (struct span){ room, size };
	image->blocks = (atomic_uchar *)room + size + 1;
	image->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (!fd_is_spare(image->fd))
		fd_release(&image->fd);
	return NULL;
}

struct perch_error *image_from_fd(const char *path, int fd, bool is_whole, struct image **image)
{
	AUTO(image_release) struct image *made = NULL;

	TRY(new_image(path, &made));
	if (fstat(fd, &made->status) < 0 || made->status.st_size <= 0)
		return error_new(NULL, "'%s' is empty", path);
	is_whole |= made->status.st_size <= SMALL_FILE;
	TRY((is_whole ? read_whole : set_room_aside)(made, fd, made->status.st_size));
	*image = TAKE(made);
	return NULL;
}

struct perch_error *image_from_bytes(const char *name, struct bytes *bytes, struct image **image)
{
	AUTO(bytes_release) struct bytes owned = *bytes;
	AUTO(image_release) struct image *made = NULL;

	*bytes = (struct bytes){};
	bytes_put_u8(&owned, '\0');
	TRY(bytes_check(&owned));
	TRY(new_image(name, &made));
	made->bytes = (struct span){ TAKE(owned.data), owned.size - 1 };
	*image = TAKE(made);
	return NULL;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	if (image->blocks)
		munmap((void *)image->bytes.data, room_for(image->bytes.size));
	else
		free((void *)image->bytes.data);
	fd_release(&image->fd);
	free(image->path);
	free(image);
}

struct span image_span(const struct image *image, uint64_t offset, uint64_t size)
{
	if (offset > image->bytes.size || size > image->bytes.size - offset)
		return (struct span){};
	return (struct span){ image->bytes.data + offset, size };
}

/* False if the byte at @pointer is in memory for good. */
static bool is_on_disk(const struct image *image, const void *pointer, size_t *offset)
{
	*offset = (uintptr_t)pointer - (uintptr_t)image->bytes.data;
	return image->blocks && *offset < image->bytes.size;
}

static bool claim_block(struct image *image, size_t block)
{
	return atomic_compare_exchange_strong(&image->blocks[block], &(unsigned char){ ON_DISK },
					      BEING_READ);
}

/* Reads from block @first, as far as no other thread does, or waits for the one that reads it. */
static bool read_blocks(struct image *image, size_t first, size_t end)
{
	unsigned reads = image->reads.number;
	size_t next = first;

	while (next < end && claim_block(image, next))
		next++;
	if (next == first) {
		if (image->blocks[first] == BEING_READ)
			ticket_wait_past(&image->reads, reads);
		return true;
	}
	uint8_t *to = (uint8_t *)image->bytes.data + first * BLOCK;
	size_t size = MIN(next * BLOCK, image->bytes.size) - first * BLOCK;

	memory_populate(to, size);
	bool is_read = read_part(image, to, size, first * BLOCK);

	while (next > first)
		atomic_store_explicit(&image->blocks[--next], is_read ? IN_MEMORY : ON_DISK,
				      memory_order_release);
	ticket_advance(&image->reads);
	return is_read;
}

struct span image_fetch(struct image *image, struct span part)
{
	size_t offset;

	if (!is_on_disk(image, part.data, &offset))
		return part;
	size_t end = ROUND_UP(MIN(offset + part.size, image->bytes.size), BLOCK) / BLOCK;

	for (size_t block = offset / BLOCK; block < end; block++)
		while (image->blocks[block] != IN_MEMORY)
			if (!read_blocks(image, block, end))
				return (struct span){};
	return part;
}

struct span image_fetch_from(struct image *image, uint64_t offset, uint64_t size)
{
	return image_fetch(image, image_span(image, offset, MIN(size, image->bytes.size - offset)));
}

const char *image_fetch_text(struct image *image, const char *text)
{
	size_t offset;

	for (const char *at = text; is_on_disk(image, at, &offset) && at - text <= LONGEST_NAME;) {
		struct span part = image_fetch_from(image, offset, BLOCK - offset % BLOCK);

		if (!part.size)
			return NULL;
		if (memchr(part.data, '\0', part.size))
			break;
		at += part.size;
	}
	return text;
}

bool image_copy(struct image *image, struct span part, void *buffer)
{
	size_t offset;

	if (is_on_disk(image, part.data, &offset))
		return read_part(image, buffer, part.size, offset);
	memcpy(buffer, part.data, part.size);
	return true;
}

uint32_t image_checksum(struct image *image)
{
	uint8_t buffer[SMALL_FILE];
	uint32_t sum = 0;

	for (size_t at = 0; at < image->bytes.size; at += sizeof(buffer)) {
		size_t size = MIN(sizeof(buffer), image->bytes.size - at);

		if (!image_copy(image, image_span(image, at, size), buffer))
			break;
		sum = crc32_z(sum, buffer, size);
	}
	return sum;
}
