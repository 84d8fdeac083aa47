#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"

int path_descriptor(const char *path, int standard_fd)
{
	static const char *const standard[] = { "/dev/stdin", "/dev/stdout", "/dev/stderr" };
	const char *number = text_after(path, "/dev/fd/") ?: text_after(path, "/proc/self/fd/");
	uint64_t fd;

	if (text_equals(path, "-"))
		return standard_fd;
	for (size_t i = 0; i < COUNT_OF(standard); i++)
		if (text_equals(path, standard[i]))
			return (int)i;
	return number && text_to_u64(number, &fd) && fd <= INT_MAX ? (int)fd : -1;
}

bool path_status(const char *path, int standard_fd, struct stat *status)
{
	int fd = path_descriptor(path, standard_fd);

	return (fd >= 0 ? fstat(fd, status) : stat(path, status)) == 0;
}

char *path_follow(const char *path)
{
	AUTO(memory_release) char *followed = strdup(path);
	struct stat link, file;
	char target[PATH_MAX], *next;

	while (followed && lstat(followed, &link) == 0 && S_ISLNK(link.st_mode)) {
		/* stat() lets the kernel refuse loops, and links that we may not follow. */
		if (stat(followed, &file) == 0)
			return realpath(followed, NULL);
		if (errno != ENOENT)
			return NULL;
		if (link.st_uid && link.st_uid != geteuid()) { /* as one planted in /tmp */
			errno = EACCES;
			return NULL;
		}
		ssize_t size = readlink(followed, target, sizeof(target));

		if (size <= 0 || asprintf(&next, "%.*s%.*s",
					  *target == '/' ? 0 : (int)(basename(followed) - followed),
					  followed, (int)size, target) < 0)
			return NULL;
		free(followed);
		followed = next;
	}
	return TAKE(followed);
}

char *path_old(const char *path)
{
	char *old;

	return asprintf(&old, "%s.old", path) < 0 ? NULL : old;
}
