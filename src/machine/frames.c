#include "machine/frames.h"

#include "abi/kernel.h"
#include "base/pool.h"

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

/*
 * A call that never returns can be its function's last instruction, and then the return address
 * lies outside it. In the kernel, a chain also holds interrupted addresses, which can be a
 * function's first, so there the symbol at the address is trusted.
 */
static struct perch_error *find_symbol(struct frame *frame)
{
	const struct symbol *before;

	TRY(dso_symbol(frame->dso, frame->offset, &frame->symbol));
	if (!frame->is_return || frame->cpumode != PERF_RECORD_MISC_USER || !frame->offset ||
	    (frame->symbol && (frame->symbol->start != frame->offset || frame->symbol->is_label)))
		return NULL;
	TRY(dso_symbol(frame->dso, frame->offset - 1, &before));
	if (before)
		frame->symbol = before;
	return NULL;
}

static struct perch_error *find_source(struct frame *frame)
{
	bool follows_call = frame->is_return && frame->offset &&
			    !(frame->symbol && frame->symbol->start == frame->offset);

	return dso_source(frame->dso, frame->offset - follows_call, &frame->source);
}

static bool is_looked_up(const struct frame *frame, enum frame_detail detail)
{
	return detail == FRAME_SOURCE ? frame->is_located : frame->is_named;
}

struct perch_error *frame_look_up(struct frame *frame, enum frame_detail detail)
{
	if (is_looked_up(frame, detail))
		return NULL;
	if (!frame->is_named && frame->dso)
		TRY(find_symbol(frame));
	frame->is_named = true;
	if (detail == FRAME_SOURCE && frame->dso)
		TRY(find_source(frame));
	frame->is_located = detail == FRAME_SOURCE;
	return NULL;
}

typedef VEC(struct frame *) dso_frames;

/* The frames to look up, in a list for each dso. */
struct lookup_lists {
	enum frame_detail detail;
	VEC(dso_frames) lists;
	struct map list_of_dso; /* its position, from 1 */
};

static void lookup_lists_release(struct lookup_lists *lookups)
{
	vec_for_each(list, &lookups->lists)
		vec_release(list);
	vec_release(&lookups->lists);
	map_release(&lookups->list_of_dso);
}

static struct perch_error *lookup_lists_add(struct lookup_lists *lookups, struct frame *frame)
{
	struct map_entry *position = NEED(map_entry(&lookups->list_of_dso, frame->dso->number));

	if (!position->number) {
		TRY(vec_push(&lookups->lists, (dso_frames){}));
		position->number = lookups->lists.count;
	}
	return vec_push(&lookups->lists.items[position->number - 1], frame);
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE((*(struct frame *const *)left)->offset,
		       (*(struct frame *const *)right)->offset);
}

static struct perch_error *look_up_dso(void *context, size_t position)
{
	const struct lookup_lists *lookups = context;
	dso_frames *list = &lookups->lists.items[position];

	vec_sort(list, compare_offsets);
	vec_for_each(frame, list)
		TRY(frame_look_up(*frame, lookups->detail));
	return NULL;
}

struct perch_error *frames_look_up(struct frames *frames, enum frame_detail detail)
{
	AUTO(lookup_lists_release) struct lookup_lists lookups = { .detail = detail };

	frames_count_hits(frames);
	vec_for_each(frame, &frames->all) {
		if (!frame->dso)
			TRY(frame_look_up(frame, detail));
		else if (!is_looked_up(frame, detail) && frame->cpumode != PERF_RECORD_MISC_KERNEL)
			TRY(lookup_lists_add(&lookups, frame));
	}
	/* The kernel comes last, as its symbols are already loading. */
	vec_for_each(frame, &frames->all)
		if (!is_looked_up(frame, detail) && frame->cpumode == PERF_RECORD_MISC_KERNEL)
			TRY(lookup_lists_add(&lookups, frame));
	return pool_for_each(lookups.lists.count, look_up_dso, &lookups);
}
