#include "base/draft.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

/* O_TMPFILE leaves nothing behind if we are killed, but not every file system supports it. */
int draft_open(struct draft *draft, const char *path, mode_t mode)
{
	int folder_length = basename(path) - path, fd = -1;
	AUTO(memory_release) char *folder = strndup(path, folder_length);
	char *stand_in;

	*draft = (struct draft){ .path = strdup(path) };
	if (!folder || !draft->path ||
	    asprintf(&stand_in, "%s.perch-%x-%" PRIx64, folder, getpid(),
		     clock_ns(CLOCK_REALTIME)) < 0)
		return -1;
	draft->stand_in = stand_in;
	if (access("/proc/self/fd", X_OK) == 0)
		fd = open(*folder ? folder : ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	if (fd >= 0)
		return fd;
	fd = open(stand_in, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	draft->has_stand_in = fd >= 0;
	return fd;
}

bool draft_publish(struct draft *draft, int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	char self[32];

	if (copy < 0 || close(copy) < 0) /* NFS tells of a full disk only now */
		return false;
	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	if (!draft->has_stand_in &&
	    linkat(AT_FDCWD, self, AT_FDCWD, draft->stand_in, AT_SYMLINK_FOLLOW) < 0)
		return false;
	draft->has_stand_in = rename(draft->stand_in, draft->path) < 0;
	return !draft->has_stand_in;
}

void draft_release(struct draft *draft)
{
	if (draft->has_stand_in)
		unlink(draft->stand_in);
	free(draft->path);
	free(draft->stand_in);
	*draft = (struct draft){};
}
