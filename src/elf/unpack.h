/* elf/unpack.h: decompressing sections and files. */
#pragma once

#include "base/bytes.h"

enum packing {
	PACKING_NONE,
	PACKING_DEFLATE, /* with zlib's or gzip's header */
	PACKING_ZSTD,
	PACKING_XZ
};

/* By the magic number of a whole file. */
enum packing packing_of(struct span packed);
/*
 * Fills the empty @plain, and puts a NUL after it. @claimed_size is 0 if unknown, and is believed
 * only as far as the data bears it out. Damage or LARGEST_CONTENTS leaves @plain empty: no error.
 */
MUST_USE struct perch_error *unpack(enum packing packing, struct span packed, uint64_t claimed_size,
				    struct bytes *plain);
