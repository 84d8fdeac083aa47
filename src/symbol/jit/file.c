/* symbol/jit/file.c: reads what is new in a JIT's file, while it stays the same and trusted. */
#include "symbol/jit/file.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "elf/limits.h"
#include "symbol/state.h"

struct perch_error *jit_file_refuse(struct jit_file *file, struct dso *dso,
				    struct perch_error *reason)
{
	if (reason == error_no_memory())
		return reason;
	AUTO(error_release) struct perch_error *owned = reason;

	file->why_refused = NEED(arena_strdup(&dso->state->arena, owned->message));
	if (file->used_size)
		note(dso->state->symbols->options.notes, NOTE_WARNING,
		     "later code is unnamed or misnamed, as %s", file->why_refused);
	return NULL;
}

static uint64_t tail_hash(int fd, uint64_t size)
{
	char tail[1024];
	size_t wanted = MIN(size, sizeof(tail));
	ssize_t got = pread(fd, tail, wanted, size - wanted);

	return hash_bytes(tail, MAX(got, 0));
}

static struct perch_error *check(struct jit_file *file, const struct dso *dso, int fd,
				 const struct stat *status)
{
	TRY(trust_jit_file(dso, file, fd, status));
	if (status->st_ino != file->seen_inode || (uint64_t)status->st_size < file->seen_size ||
	    tail_hash(fd, file->seen_size) != file->seen_tail) {
		if (file->used_size && !file->may_start_over)
			return error_new(NULL, "'%s' was cut or replaced while in use", file->path);
		file->used_size = 0;
	}
	if ((uint64_t)status->st_size > LARGEST_CONTENTS)
		return error_new(NULL, "'%s' is over the limit of " LARGEST_CONTENTS_TEXT,
				 file->path);
	return NULL;
}

static bool has_nothing_new(const struct jit_file *file, const struct stat *status)
{
	uint64_t size = status->st_size;

	return file->was_found && status->st_ino == file->seen_inode && size >= file->seen_size &&
	       (size < file->awaited_size ||
		(size == file->seen_size && !clock_is_later(status->st_mtim, file->seen_change)));
}

struct perch_error *jit_file_read_more(struct jit_file *file, struct dso *dso, char **bytes,
				       size_t *size)
{
	AUTO(fd_release) int fd = -1;
	struct stat status;

	*size = 0;
	if (file->stored.size && !file->was_found) {
		*bytes = NEED(arena_alloc(&dso->state->arena, file->stored.size + 1, 1));
		memcpy(*bytes, file->stored.data, *size = file->stored.size);
		file->was_found = true;
		file->written = TIME_UNKNOWN;
	}
	if (file->stored.size || !file->path || file->why_refused ||
	    stat(file->path, &status) < 0 || has_nothing_new(file, &status))
		return NULL;

	struct perch_error *reason = file_open_regular(file->path, &fd);

	if (!reason && fstat(fd, &status) == 0)
		reason = check(file, dso, fd, &status);
	if (reason)
		return jit_file_refuse(file, dso, reason);
	file->was_found = true;
	if (lseek(fd, file->used_size, SEEK_SET) < 0)
		return NULL;

	size_t wanted = status.st_size - file->used_size;
	*bytes = NEED(arena_alloc(&dso->state->arena, wanted + 1, 1));
	ssize_t got = fd_read_all(fd, *bytes, wanted);
	*size = MAX(got, 0);
	file->seen_inode = status.st_ino;
	file->seen_size = status.st_size;
	file->seen_tail = tail_hash(fd, status.st_size);
	file->seen_change = status.st_mtim;
	file->written = sample_clock_at(dso->state->symbols, status.st_mtim);
	return NULL;
}
