/* elf/limits.h: the limits that several parts of src/symbol share. docs/limits.md lists them. */
#pragma once

/* Of whatever is decompressed, and of a JIT's files. */
#define LARGEST_CONTENTS (4ULL << 30)
#define LARGEST_CONTENTS_TEXT "4 GiB"

enum {
	LONGEST_NAME = 64 << 10,
	MOST_RANGES = 1 << 23 /* of addresses, among the units of a file or the scopes of one */
};
