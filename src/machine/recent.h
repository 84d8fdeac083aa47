/*
 * machine/recent.h: one thread's caches of callers.
 *
 * A few thousand return addresses make up nearly all frames. In the resolver's cache they lie
 * scattered among ten times as many sampled addresses, and so would not stay in the CPU's.
 */
#pragma once

#include "machine/resolver.h"
#include "unwind/tables.h"

enum {
	RECENT_FRAME_BITS = 13,
	RECENT_RULE_BITS = 10
};

struct recent_frame {
	uint64_t address;
	uint32_t tag;
	frame_id id;
};

/* A zeroed one is empty. */
struct recent_callers {
	struct recent_frame frames[1 << RECENT_FRAME_BITS];
	struct recent_rule {
		struct recent_frame frame;
		struct rule rule;
	} rules[1 << RECENT_RULE_BITS];
	uint64_t cache_version; /* the resolver's, when they were found */
};

/* Call it before a sample's frames are looked for. */
static inline void recent_check(struct recent_callers *recent, const struct resolver *resolver)
{
	if (likely(recent->cache_version == resolver->cache_version))
		return;
	memset(recent, 0, sizeof(*recent));
	recent->cache_version = resolver->cache_version;
}

static inline size_t recent_place(uint64_t address, unsigned bits)
{
	return address * HASH_FACTOR >> (64 - bits);
}

static inline bool recent_frame_is(const struct recent_frame *frame, uint64_t address, uint32_t tag)
{
	return frame->address == address && frame->tag == tag;
}
