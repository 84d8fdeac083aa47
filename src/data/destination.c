/* Opens a recording's output without touching what is there, and puts it in place later. */
#include "data/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"

enum {
	PRIVATE_MODE = 0600
};

/* A symbolic link is followed, not replaced. */
static struct perch_error *open_new_file(struct destination *destination, const char *path)
{
	AUTO(memory_release) char *target = path_follow(path);

	destination->fd = target ? draft_open(&destination->draft, target, PRIVATE_MODE) : -1;
	if (destination->fd < 0)
		return error_os(errno, "choose another place with -o", "cannot create %s",
				destination->label);
	return NULL;
}

static struct perch_error *open_path(struct destination *destination, const char *path,
				     bool may_fill_in_place)
{
	struct stat status;

	if (stat(path, &status) < 0) {
		if (errno != ENOENT || !*path || text_ends_with(path, "/"))
			return error_os(errno, NULL, "cannot create %s", destination->label);
		return open_new_file(destination, path);
	}
	if (S_ISREG(status.st_mode) && (status.st_size || !may_fill_in_place))
		return open_new_file(destination, path);
	destination->fd =
		open(path, (S_ISREG(status.st_mode) ? O_RDWR : O_WRONLY) | O_CLOEXEC | O_NOCTTY);
	if (destination->fd < 0)
		return error_os(errno, NULL, "cannot write to %s", destination->label);
	if (S_ISREG(status.st_mode))
		fchmod(destination->fd, PRIVATE_MODE); /* another's file stays as they made it */
	return NULL;
}

static bool is_empty_file(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size;
}

struct perch_error *destination_open(struct destination *destination, const char *path,
				     bool may_fill_in_place)
{
	int own_fd = path_descriptor(path, STDOUT_FILENO);
	bool is_dash = text_equals(path, "-");
	char *label;

	*destination = (struct destination){ .fd = -1 };
	if (asprintf(&label, is_dash ? "standard output" : "'%s'", path) < 0)
		return error_no_memory();
	destination->label = label;
	if (is_dash || (own_fd >= 0 && !is_empty_file(own_fd))) {
		destination->fd = fcntl(own_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		if (destination->fd < 0)
			return error_os(errno, NULL, "cannot write to %s", destination->label);
	} else {
		TRY(open_path(destination, path, may_fill_in_place || own_fd >= 0));
		destination->can_seek = lseek(destination->fd, 0, SEEK_CUR) >= 0;
	}
	if (isatty(destination->fd))
		return error_new("redirect it, or name a file with -o",
				 "%s is a terminal, and a recording is binary", destination->label);
	return NULL;
}

struct perch_error *destination_publish(struct destination *destination)
{
	const char *path = destination->draft.path;
	struct stat status;

	if (!path)
		return NULL;
	AUTO(memory_release) char *old_path = NEED(path_old(path));
	bool has_older = stat(path, &status) == 0 && status.st_size;

	if (has_older && rename(path, old_path) < 0)
		return error_os(errno, "move it away, or choose another name with -o",
				"cannot keep the older %s as '%s'", destination->label, old_path);
	if (!draft_publish(&destination->draft, destination->fd)) {
		int cause = errno;

		if (has_older)
			rename(old_path, path);
		return error_os(cause, NULL, "cannot create %s", destination->label);
	}
	draft_release(&destination->draft);
	return NULL;
}

struct perch_error *destination_check_name(const struct destination *destination, const char *path,
					   const struct notes *notes)
{
	struct stat ours, named;

	if (path_descriptor(path, STDOUT_FILENO) >= 0 || fstat(destination->fd, &ours) < 0 ||
	    (stat(path, &named) == 0 && is_same_file(&ours, &named)))
		return NULL;
	if (!ours.st_nlink)
		return error_new(
			"record again, to a name that nothing else uses",
			"%s was deleted or replaced while it was written, so the recording is lost",
			destination->label);
	note(notes, NOTE_WARNING,
	     "%s was renamed while it was written, so that name is no longer this recording's",
	     destination->label);
	return NULL;
}

void destination_close(struct destination *destination)
{
	draft_release(&destination->draft);
	fd_release(&destination->fd);
	free(TAKE(destination->label));
}
