/*
 * runtime/memory.h: reads a running process's memory from outside. It changes while it is read, and
 * may be hostile, so check what comes out of it and bound every loop over it.
 */
#pragma once

#include "base/macros.h"

enum {
	CACHED_PAGE_SIZE = 4096,
	CACHED_PAGES = 256
};

/* Pages that were read in this round, of any process. A zeroed cache is empty. */
struct page_cache {
	uint64_t round; /* moves on after each pass over the rings, every few milliseconds */
	struct cached_page {
		uint64_t address, round;
		int32_t pid;
		bool is_readable;
	} pages[CACHED_PAGES];
	uint8_t bytes[CACHED_PAGES][CACHED_PAGE_SIZE];
};

struct target_memory {
	struct page_cache *cache;
	int32_t pid, tid; /* a thread that has run lately, as the main one may have ended */
	bool is_gone;	  /* the process has ended, though samples of it may still come */
	bool is_denied;	  /* we may not read it */
};

/* False, with @to zeroed, unless all of it can be read. The answer holds for the rest of a round.
 */
bool memory_read(struct target_memory *memory, uint64_t address, void *to, size_t size);
/* The same, but as it is at this moment. */
bool memory_read_now(struct target_memory *memory, uint64_t address, void *to, size_t size);

/* memory_u8() and so on: 0 where memory_read() fails. */
#define MEMORY_NUMBER(bits) \
	static inline uint##bits##_t memory_u##bits(struct target_memory *memory, \
						    uint64_t address) \
	{ \
		uint##bits##_t value; \
\
		memory_read(memory, address, &value, sizeof(value)); \
		return value; \
	}
MEMORY_NUMBER(8)
MEMORY_NUMBER(16)
MEMORY_NUMBER(32)
MEMORY_NUMBER(64)
#undef MEMORY_NUMBER
