/* symbol/jit_file.c: finds a JIT's file, checks who owns it, and reads what is new. */
#include "symbol/jit_file.h"

#include <sys/stat.h>

#include "base/file.h"
#include "symbol/state.h"

#define LARGEST_FILE (4LL << 30)

static bool is_trusted_owner(const struct object *object, uid_t owner)
{
	char folder[32];
	struct stat process;

	if (owner == 0 || owner == geteuid() || owner == object->state->process_owner)
		return true;
	snprintf(folder, sizeof(folder), "/proc/%d", object->key.pid);
	return object->state->symbols->is_this_host && stat(folder, &process) == 0 &&
	       process.st_uid == owner;
}

/* Anyone can put a file, or a link to one, in /tmp. */
static struct perch_error *check_owner(struct jit_file *file, struct object *object,
				       const struct stat *status)
{
	struct object_state *state = object->state;
	uid_t owner = status->st_uid;
	struct stat link;

	if (state->symbols->options.trusts_any_owner ||
	    (file->inode == status->st_ino && file->device == status->st_dev))
		return NULL;
	if (lstat(file->path, &link) == 0 && !is_trusted_owner(object, link.st_uid))
		owner = link.st_uid;
	if (!is_trusted_owner(object, owner))
		file->why_refused = NEED(arena_printf(
			&state->arena,
			"'%s' belongs to user %u, not to you or root; give --force to trust it",
			file->path, owner));
	return NULL;
}

struct perch_error *jit_file_read_more(struct jit_file *file, struct object *object, char **bytes,
				       size_t *size)
{
	AUTO(fd_release) int fd = -1;
	struct stat status;

	*size = 0;
	if (file->stored.size && !file->was_found) {
		*bytes = NEED(arena_alloc(&object->state->arena, file->stored.size + 1, 1));
		memcpy(*bytes, file->stored.data, *size = file->stored.size);
		file->was_found = true;
	}
	if (file->stored.size || !file->path || file->why_refused ||
	    (stat(file->path, &status) == 0 && file->was_found &&
	     (uint64_t)status.st_size <= file->seen_size))
		return NULL;
	error_free(file_open_regular(file->path, &fd));
	if (fd < 0 || fstat(fd, &status) < 0 || (uint64_t)status.st_size < file->used_size)
		return NULL;
	if (!file->was_found)
		TRY(check_owner(file, object, &status));
	file->was_found = true;
	if (status.st_size > LARGEST_FILE && !file->why_refused)
		file->why_refused = NEED(arena_printf(
			&object->state->arena, "'%s' is over the limit of 4 GiB", file->path));
	if (file->why_refused || lseek(fd, file->used_size, SEEK_SET) < 0)
		return NULL;

	size_t wanted = status.st_size - file->used_size;
	*bytes = NEED(arena_alloc(&object->state->arena, wanted + 1, 1));
	ssize_t got = fd_read_all(fd, *bytes, wanted);
	*size = MAX(got, 0);
	file->seen_size = status.st_size;
	return NULL;
}
