/* base/md5.h: the digest of RFC 1321, by which DWARF 5 identifies a source file. */
#pragma once

#include "base/cursor.h"

struct md5 {
	uint8_t bytes[16];
};

struct md5 md5_of(struct span text);
