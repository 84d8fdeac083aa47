/* symbol/adopt.c: takes hold of a running process's files before they can change or vanish. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "symbol/embedded.h"
#include "symbol/state.h"

enum {
	LARGEST_COPY = 32 << 20,
	ALL_COPIES = 256 << 20
};

/* Another mount namespace's root stays within reach, through a descriptor, after its last exit. */
static struct perch_error *hold_root(struct dso *dso, int32_t pid)
{
	struct symbols *symbols = dso->state->symbols;
	struct stat ours, theirs;
	struct statx folder = {};
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", pid);
	if (stat(path, &theirs) < 0 || stat("/proc/self/ns/mnt", &ours) < 0 ||
	    ours.st_ino == theirs.st_ino)
		return NULL;

	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_MNT_ID, &folder) < 0)
		return NULL;

	/* A namespace's inode number is reused, but not the id of a mount that we hold open. */
	uint64_t key = hash_mix(hash_mix(theirs.st_ino, folder.stx_mnt_id),
				hash_mix(folder.stx_dev_minor, folder.stx_ino));
	struct map_entry *root = NEED(map_entry(&symbols->roots, key));

	if (!root->pointer)
		TRY(symbols_hold(symbols, path, (const char **)&root->pointer));
	dso->state->files.root = root->pointer;
	return NULL;
}

/*
 * Package managers and linkers replace a file, which a descriptor survives, but `cp` writes over
 * it. So the user's own programs are copied, as far as that is cheap.
 */
static bool deserves_copy(const struct dso *dso, uint64_t size)
{
	const char *path = dso->key.path;
	bool is_packaged = text_after(path, "/lib") || text_after(path, "/bin/") ||
			   (text_after(path, "/usr/") && !text_after(path, "/usr/local/"));

	return !is_packaged && size <= LARGEST_COPY &&
	       dso->state->symbols->copied_bytes + size <= ALL_COPIES;
}

static struct perch_error *adopt_file(struct dso *dso, int fd)
{
	struct dso_state *state = dso->state;
	AUTO(elf_file_release) struct elf_file *file = NULL;
	struct stat status;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	bool copies = deserves_copy(dso, status.st_size);
	const char *path =
		NEED(arena_printf(&state->arena, "%s%s", state->files.root ?: "", dso->key.path));
	struct perch_error *error =
		elf_file_from_fd(path, fd, copies, &file) ?: locate_verify(dso, file);

	if (error) {
		error_free(error);
		return error == error_no_memory() ? error : NULL;
	}
	state->symbols->copied_bytes += copies ? status.st_size : 0;
	state->owner = status.st_uid;
	file->image->notes = state->symbols->options.notes;
	state->files.binary = TAKE(file);
	state->files.sought_binary = true;
	state->files.why_no_binary = NULL;
	return NULL;
}

struct perch_error *dso_adopt(struct dso *dso, int fd, int32_t pid)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	if (state->jit)
		return jit_adopt(dso);
	if (state->is_adopted || dso->key.kind != DSO_FILE)
		return NULL;
	TRY(dso_await_prefetch(dso));
	TRY(hold_root(dso, pid));
	if (fd >= 0 && !located_layout(dso)) {
		TRY(adopt_file(dso, fd));
		/* An earlier search may have failed. */
		state->is_loaded = state->files.sought_separate = false;
	}
	state->is_adopted = located_layout(dso);
	return NULL;
}
