/* symbol/trust.c: whether a file that anyone could have planted comes from someone we trust. */
#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "symbol/jit/life.h"
#include "symbol/state.h"

/* A pid or an inode's number that was given out later is somebody else's. */
static bool is_after_the_recording(const struct dso *dso, time_t seconds)
{
	time_t end = dso->state->symbols->options.ended_by.tv_sec;

	return end && seconds > end;
}

static bool owns_live_process(const struct dso *dso, uid_t user)
{
	struct timespec started;
	uid_t owner;

	return jit_life_of_pid(dso, &started, &owner) && owner == user &&
	       !is_after_the_recording(dso, started.tv_sec);
}

static bool is_own_or_root(uid_t user)
{
	return user == 0 || user == geteuid();
}

static bool is_trusted_user(const struct dso *dso, uid_t user)
{
	const struct dso_state *state = dso->state;

	return is_own_or_root(user) || user == state->owner ||
	       (state->files.binary && user == state->files.binary->image->status.st_uid) ||
	       (state->jit && owns_live_process(dso, user));
}

static bool is_mapped_file(const struct dso *dso, int fd, uint64_t device, uint64_t inode)
{
	struct statx status;

	return statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) == 0 &&
	       status.stx_ino == inode &&
	       makedev(status.stx_dev_major, status.stx_dev_minor) == device &&
	       !(status.stx_mask & STATX_BTIME &&
		 is_after_the_recording(dso, status.stx_btime.tv_sec));
}

static struct perch_error *untrusted(const char *path, const char *what, uid_t user)
{
	return error_new("give --force to trust it", "'%s' %s user %u, not to you or root", path,
			 what, user);
}

struct perch_error *trust_jit_file(const struct dso *dso, const struct jit_file *file, int fd,
				   const struct stat *status)
{
	struct stat entry;

	if (dso->state->symbols->options.trusts_any_owner ||
	    is_mapped_file(dso, fd, file->device, file->inode))
		return NULL;
	if (!is_trusted_user(dso, status->st_uid))
		return untrusted(file->path, "belongs to", status->st_uid);
	/* Not even the process's owner may lead us, by a link that is or was there, to a secret. */
	if (lstat(file->path, &entry) < 0)
		return error_new(NULL, "'%s' vanished as it was opened", file->path);
	if (!is_same_file(&entry, status) &&
	    !(S_ISLNK(entry.st_mode) &&
	      (is_own_or_root(entry.st_uid) || entry.st_uid == status->st_uid)))
		return untrusted(file->path, "is reached by a link that belongs to", entry.st_uid);
	return NULL;
}

static bool is_in_public_folder(const char *path)
{
	return path && (text_after(path, "/tmp/") || text_after(path, "/var/tmp/") ||
			text_after(path, "/dev/shm/"));
}

struct perch_error *trust_elf_file(const struct dso *dso, const char *path, int fd)
{
	const struct symbols_options *options = &dso->state->symbols->options;
	const char *chosen = dso->key.kind == DSO_KERNEL ? options->vmlinux : NULL;
	struct stat status = {};

	chosen = chosen ?: options->symfs;
	if (options->trusts_any_owner || (chosen && text_after(path, chosen)) ||
	    (fstat(fd, &status) == 0 && is_trusted_user(dso, status.st_uid)) ||
	    is_mapped_file(dso, fd, dso->key.device, dso->key.inode))
		return NULL;

	AUTO(memory_release) char *real = realpath(path, NULL);

	if (!real && errno == ENOMEM)
		return error_no_memory();
	return is_in_public_folder(path) || is_in_public_folder(real)
		       ? untrusted(path, "belongs to", status.st_uid)
		       : NULL;
}
