/* machine/frames.h: one number for each distinct frame, and their names. Zeroed is empty. */
#pragma once

#include "base/hash.h"
#include "machine/frame.h"

enum {
	HITS_BATCH = 1024
};

struct frames {
	VEC(struct frame) all;
	VEC(uint64_t) hits;	 /* how often each was in a sample */
	VEC(uint64_t) root_hits; /* of those, as one of the last callers */
	struct hash_index index;
	frame_id uncounted[HITS_BATCH];
	size_t uncounted_count;
};

/* Only the dso, offset, cpumode and is_return of @frame tell it from another. */
MUST_USE struct perch_error *frames_intern(struct frames *frames, const struct frame *frame,
					   frame_id *id);
/* Adds a frame that frames_intern() will not find, such as a cut mark. */
MUST_USE struct perch_error *frames_add(struct frames *frames, const struct frame *frame,
					frame_id *id);
void frames_count_hits(struct frames *frames);

/* Counts a hit, which shows after frames_count_hits(). Batching overlaps the cache misses. */
static inline void frames_hit(struct frames *frames, frame_id id)
{
	frames->uncounted[frames->uncounted_count++] = id;
	if (unlikely(frames->uncounted_count == HITS_BATCH))
		frames_count_hits(frames);
}

static inline void frames_hit_all(struct frames *frames, const frame_id *ids, size_t count)
{
	while (count) {
		size_t taken = MIN(count, HITS_BATCH - frames->uncounted_count);

		memcpy(frames->uncounted + frames->uncounted_count, ids, taken * sizeof(*ids));
		frames->uncounted_count += taken;
		ids += taken;
		count -= taken;
		if (frames->uncounted_count == HITS_BATCH)
			frames_count_hits(frames);
	}
}

void frames_release(struct frames *frames);
