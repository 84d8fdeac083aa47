/* base/file.h: reading whole files, and read(2) and write(2) that finish the job. */
#pragma once

#include <dirent.h>
#include <mntent.h>
#include <stdio.h>

#include "base/bytes.h"

DEFINE_RELEASE(dir_release, DIR *, closedir)
DEFINE_RELEASE(mounts_release, FILE *, endmntent)

/* These retry after signals and short transfers, and leave errno set on failure. */
bool fd_write_all(int fd, const void *bytes, size_t size);
/* Gives fewer than @size bytes only at the end of the file; -1 on failure. */
ssize_t fd_read_all(int fd, void *bytes, size_t size);
/* The same from @offset, or if that is negative from the file's position. */
ssize_t fd_read_at(int fd, void *bytes, size_t size, off_t offset);

/* Whether @fd is open and low enough to keep for good: half of RLIMIT_NOFILE is still free. */
bool fd_is_spare(int fd);

/* Opens a path that came from a recording: anything but a regular file is refused unopened. */
MUST_USE struct perch_error *file_open_regular(const char *path, int *fd);

/* Appends the file to @contents. Works on /proc and /sys, whose files have no size. */
MUST_USE struct perch_error *file_read(const char *path, struct bytes *contents);
/* The file at a formatted path as a string to free(), less any BOM and trailing white space. */
MUST_USE PRINTF(2, 3) struct perch_error *file_read_text(char **text, const char *path_format, ...);
/* The number in the file at a formatted path; @otherwise if it is missing or holds no number. */
PRINTF(2, 3) int64_t file_read_number(int64_t otherwise, const char *path_format, ...);

/* Where sysfs is: $SYSFS_PATH, or /sys. */
const char *sysfs_root(void);
/* The folder of PMUs, as a format whose argument is sysfs_root(). */
#define SYSFS_PMUS "%s/bus/event_source/devices"
