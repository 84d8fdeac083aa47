/* base/draft.h: writes a file atomically: it appears under its path only once it is complete. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* A zeroed one is closed. */
struct draft {
	char *path;
	char *stand_in; /* a temporary name in the same folder, on disk only while has_stand_in */
	bool has_stand_in;
};

/*
 * These two leave errno set on failure. draft_open() gives a descriptor, which the caller closes
 * after draft_publish(), or -1. The umask applies to @mode. Release @draft even after a failure.
 */
int draft_open(struct draft *draft, const char *path, mode_t mode);
/* Renames the file to its path, replacing any file there. */
bool draft_publish(struct draft *draft, int fd);
/* Deletes the file, unless it was published. */
void draft_release(struct draft *draft);
