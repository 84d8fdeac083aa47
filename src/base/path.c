#include "base/path.h"

#include <limits.h>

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
