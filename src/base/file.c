#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/text.h"

bool fd_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

ssize_t fd_read_at(int fd, void *bytes, size_t size, off_t offset)
{
	size_t done = 0;

	while (done < size) {
		char *to = (char *)bytes + done;
		ssize_t got =
			TEMP_FAILURE_RETRY(offset < 0 ? read(fd, to, size - done)
						      : pread(fd, to, size - done, offset + done));

		if (got < 0)
			return -1;
		if (!got)
			break;
		done += got;
	}
	return done;
}

ssize_t fd_read_all(int fd, void *bytes, size_t size)
{
	return fd_read_at(fd, bytes, size, -1);
}

bool fd_is_spare(int fd)
{
	struct rlimit most;

	return fd >= 0 && getrlimit(RLIMIT_NOFILE, &most) == 0 && (rlim_t)fd < most.rlim_cur / 2;
}

struct perch_error *file_open_regular(const char *path, int *fd)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	AUTO(fd_release) int path_fd = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	char same[32];

	if (path_fd < 0 || fstat(path_fd, &status) < 0)
		return error_os(errno, NULL, "cannot open '%s'", path);
	if (!S_ISREG(status.st_mode))
		return error_new(NULL, "'%s' is not a regular file", path);
	/* Not by its path, where a device may be by now: merely opening some has effects. */
	snprintf(same, sizeof(same), "/proc/self/fd/%d", path_fd);
	*fd = open(same, flags);
	if (*fd < 0 && errno == ENOENT) /* /proc is not mounted */
		*fd = open(path, flags);
	return *fd < 0 ? error_os(errno, NULL, "cannot open '%s'", path) : NULL;
}

struct perch_error *file_read(const char *path, struct bytes *contents)
{
	AUTO(fd_release) int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_os(errno, NULL, "cannot open '%s'", path);
	for (;;) {
		size_t step = MAX(contents->size, 4096);
		ssize_t got = fd_read_all(fd, NEED(bytes_extend(contents, step)), step);

		contents->size -= step - MAX(got, 0);
		if (got < 0)
			return error_os(errno, NULL, "cannot read '%s'", path);
		if ((size_t)got < step)
			return NULL;
	}
}

static const char bom[] = "\xef\xbb\xbf";

struct perch_error *file_read_text(char **text, const char *path_format, ...)
{
	AUTO(bytes_release) struct bytes contents = {};
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	int length = vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	if (length >= (int)sizeof(path))
		return error_os(ENAMETOOLONG, NULL, "cannot open '%.80s...'", path);
	TRY(file_read(path, &contents));
	while (contents.size && isspace(contents.data[contents.size - 1]))
		contents.size--;
	bytes_put_u8(&contents, '\0');
	TRY(bytes_check(&contents));
	if (text_after((char *)contents.data, bom))
		memmove(contents.data, contents.data + strlen(bom), contents.size - strlen(bom));
	*text = (char *)TAKE(contents.data);
	return NULL;
}

/* It cannot report a failure, so it allocates nothing. */
int64_t file_read_number(int64_t otherwise, const char *path_format, ...)
{
	char path[PATH_MAX + 1], text[256] = ""; /* a path that is cut is too long to open */
	int64_t value;
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	AUTO(fd_release) int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fd_read_all(fd, text, sizeof(text) - 1) < 0)
		return otherwise;
	return text_to_i64(text_trim(text + (text_after(text, bom) ? strlen(bom) : 0)), &value)
		       ? value
		       : otherwise;
}

const char *sysfs_root(void)
{
	const char *root = getenv("SYSFS_PATH");

	return root && *root ? root : "/sys";
}
