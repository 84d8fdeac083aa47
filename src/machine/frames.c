#include "machine/frames.h"

struct perch_error *frames_add(struct frames *frames, const struct frame *frame, frame_id *id)
{
	*id = frames->all.count;
	TRY(vec_push(&frames->hits, 0));
	TRY(vec_push(&frames->root_hits, 0));
	return vec_push(&frames->all, *frame);
}

struct perch_error *frames_intern(struct frames *frames, const struct frame *frame, frame_id *id)
{
	uint64_t hash = hash_mix(hash_mix(frame->is_return, (uintptr_t)frame->dso), frame->offset);
	struct hash_search search = hash_search_start(&frames->index, hash);

	while (hash_search_next(&search, id)) {
		const struct frame *known = &frames->all.items[*id];

		if (known->offset == frame->offset && known->dso == frame->dso &&
		    known->is_return == frame->is_return && known->cpumode == frame->cpumode)
			return NULL;
	}
	TRY(frames_add(frames, frame, id));
	return hash_index_add(&frames->index, hash, *id);
}

void frames_count_hits(struct frames *frames)
{
	uint64_t *hits = frames->hits.items;

	for (size_t i = 0, count = frames->uncounted_count; i < count; i++)
		hits[frames->uncounted[i]]++;
	frames->uncounted_count = 0;
}

void frames_release(struct frames *frames)
{
	vec_release(&frames->all);
	vec_release(&frames->hits);
	vec_release(&frames->root_hits);
	hash_index_release(&frames->index);
}
