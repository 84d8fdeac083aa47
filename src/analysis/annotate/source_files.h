/* analysis/annotate/source_files.h: the text of the files that debug information names. */
#pragma once

#include <time.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/md5.h"

struct source_file {
	const char *path;    /* where it was sought */
	const char *why_not; /* NULL if it was read */
	bool is_moved;	     /* it is under one of the roots, so its date says little */
	struct timespec modified, inode_changed; /* its mtime and ctime */
	bool is_backdated; /* its mtime is before its birth, as after `cp -p` or tar */
	struct md5 md5;
	struct bytes text;
	VEC(uint32_t) starts; /* of each line */
};

struct source_roots {
	const char *prefix;    /* is tried before each path; or NULL */
	uint64_t prefix_strip; /* how many folders to take off the path first */
	const char *symfs;     /* with no prefix, is tried as one; or NULL */
};

/* Set @roots, and zero the rest. */
struct source_files {
	struct source_roots roots;
	struct string_pool paths;
	struct map files; /* by interned path */
	struct arena arena;
};

/* Reads each file once. One that is out of reach is no error. */
MUST_USE struct perch_error *source_files_get(struct source_files *files, const char *path,
					      const struct source_file **file);
void source_files_release(struct source_files *files);

/* Line @number, from 1, trimmed and fit for a terminal. NULL when memory runs out. */
const char *source_file_line(const struct source_file *file, uint32_t number, struct arena *arena);
