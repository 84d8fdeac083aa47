/* base/path.h: which file or descriptor a path stands for. */
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"

/* N for /dev/fd/N and its like, and @standard_fd for "-"; otherwise -1. */
int path_descriptor(const char *path, int standard_fd);
/* stat(), which also accepts the paths that path_descriptor() knows. */
bool path_status(const char *path, int standard_fd, struct stat *status);
/*
 * The path, to free(), at which a file written to @path would be: it follows symbolic links, also
 * to a file that does not exist. NULL, with errno set, on failure.
 */
char *path_follow(const char *path);
/* PATH.old, to free(); NULL when memory runs out. */
char *path_old(const char *path);

static inline bool path_is_standard_output(const char *path)
{
	return path_descriptor(path, STDOUT_FILENO) == STDOUT_FILENO;
}

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
