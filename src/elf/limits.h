/* elf/limits.h: limits on what is read from binaries. docs/limits.md lists them. */
#pragma once

/* The size of anything that is decompressed, and of a JIT's files. */
#define LARGEST_CONTENTS (4ULL << 30)
#define LARGEST_CONTENTS_TEXT "4 GiB"

enum {
	LONGEST_NAME = 64 << 10,
	MOST_RANGES = 1 << 23 /* address ranges, of a file's units or of one unit's scopes */
};
