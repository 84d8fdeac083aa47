#include "machine/frames.h"

struct perch_error *frames_add(struct frames *frames, const struct frame *frame, frame_id *id)
{
	TRY(frames_check_thawed(frames));
	*id = frames->all.count;
	for (size_t kind = 0; kind < HIT_KINDS; kind++)
		TRY(vec_push(&frames->hits[kind], 0));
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

void hits_empty(struct hit_counter *counter, struct frames *frames)
{
	while (counter->logged)
		frames->hits[HIT_ANYWHERE].items[counter->log[--counter->logged]]++;
	for (size_t kind = 0; kind < HIT_KINDS; kind++) {
		for (size_t id = 0; id < counter->hits[kind].count; id++)
			frames->hits[kind].items[id] += counter->hits[kind].items[id];
		vec_release(&counter->hits[kind]);
	}
}

void frames_release(struct frames *frames)
{
	vec_release(&frames->all);
	for (size_t kind = 0; kind < HIT_KINDS; kind++)
		vec_release(&frames->hits[kind]);
	hash_index_release(&frames->index);
}
