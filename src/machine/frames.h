/* machine/frames.h: a number for each distinct frame, and its hits. Zeroed is empty. */
#pragma once

#include "base/hash.h"
#include "machine/frame.h"

enum hit_kind {
	HIT_ANYWHERE,
	HIT_NEAR_ROOT, /* as one of the last callers */
	HIT_ALONE,     /* as the only user frame that frame pointers gave */
	HIT_KINDS
};

struct frames {
	VEC(struct frame) all;
	VEC(uint64_t) hits[HIT_KINDS]; /* in how many samples, once the counters are emptied */
	struct hash_index index;
	bool is_frozen; /* as is the rest of the machine: see machine/lanes.h */
};

/* For whatever is about to change the machine. */
MUST_USE static inline struct perch_error *frames_check_thawed(const struct frames *frames)
{
	return unlikely(frames->is_frozen) ? error_frozen() : NULL;
}

/* Only the dso, offset, cpumode and is_return of @frame tell it from another. */
MUST_USE struct perch_error *frames_intern(struct frames *frames, const struct frame *frame,
					   frame_id *id);
/* Adds a frame that frames_intern() will not find, such as a cut mark. */
MUST_USE struct perch_error *frames_add(struct frames *frames, const struct frame *frame,
					frame_id *id);
void frames_release(struct frames *frames);

enum {
	HIT_LOG_SIZE = 1024,
	HIT_USUAL_DEPTH = 32
};

/* One thread's hits. A byte for each frame fits in its cache; what overflows goes to the frames. */
struct hit_counter {
	VEC(uint8_t) hits[HIT_KINDS];
	size_t logged;
	frame_id log[HIT_LOG_SIZE + HIT_USUAL_DEPTH]; /* hits anywhere, yet to be counted */
};

MUST_USE static inline struct perch_error *hits_count(struct hit_counter *counter,
						      struct frames *frames, enum hit_kind kind,
						      const frame_id *ids, size_t count)
{
	if (unlikely(counter->hits[kind].count < frames->all.count))
		TRY(vec_resize(&counter->hits[kind], frames->all.count));
	uint8_t *hits = counter->hits[kind].items;

	for (size_t i = 0; i < count; i++)
		if (unlikely(!++hits[ids[i]]))
			__atomic_add_fetch(&frames->hits[kind].items[ids[i]], UINT8_MAX + 1,
					   __ATOMIC_RELAXED);
	return NULL;
}

/*
 * hits_count() for HIT_ANYWHERE, where @readable of the @ids can be read: a constant, of up to
 * HIT_USUAL_DEPTH. It counts many chains in one loop, as the CPU would mispredict where each ends.
 */
MUST_USE static ALWAYS_INLINE struct perch_error *hits_log(struct hit_counter *counter,
							   struct frames *frames,
							   const frame_id *ids, size_t count,
							   size_t readable)
{
	if (unlikely(count > readable))
		return hits_count(counter, frames, HIT_ANYWHERE, ids, count);
	count += counter->logged;
	memcpy(counter->log + counter->logged, ids, readable * sizeof(*ids));
	counter->logged = count;
	if (likely(count <= HIT_LOG_SIZE))
		return NULL;
	counter->logged = 0;
	return hits_count(counter, frames, HIT_ANYWHERE, counter->log, count);
}

/* Moves the rest of its hits to @frames, and frees it. */
void hits_empty(struct hit_counter *counter, struct frames *frames);
