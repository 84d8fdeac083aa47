/* base/draft.h: a new file that takes its name only once it is whole. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* A zeroed one is closed. */
struct draft {
	char *path;
	char *stand_in; /* a name beside it, for as long as it needs one */
	bool has_stand_in;
};

/*
 * These two leave errno set on failure. draft_open() gives a descriptor, which the caller closes
 * after draft_publish(), or -1. The umask applies to @mode. Release @draft even after a failure.
 */
int draft_open(struct draft *draft, const char *path, mode_t mode);
/* Replaces whatever has that name, in one step. */
bool draft_publish(struct draft *draft, int fd);
/* A file that was not published is gone. */
void draft_release(struct draft *draft);
