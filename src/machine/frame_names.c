#include "machine/frame_names.h"

#include "base/pool.h"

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

static struct perch_error *look_up_dso(void *context, size_t position, size_t worker UNUSED)
{
	const struct lookup_lists *lookups = context;
	dso_frames *list = &lookups->lists.items[position];

	vec_sort(list, compare_offsets);
	vec_for_each(frame, list)
		TRY(frame_look_up(*frame, lookups->detail));
	return NULL;
}

struct perch_error *frames_look_up(struct frames *frames, const frame_id *ids, size_t count,
				   enum frame_detail detail)
{
	AUTO(lookup_lists_release) struct lookup_lists lookups = { .detail = detail };

	/* The kernel comes last, as its symbols are already loading. */
	for (int is_kernel = 0; is_kernel < 2; is_kernel++) {
		for (size_t i = 0; i < count; i++) {
			struct frame *frame = &frames->all.items[ids ? ids[i] : i];

			if (!frame->dso)
				TRY(frame_look_up(frame, detail));
			else if (!is_looked_up(frame, detail) &&
				 (frame->cpumode == PERF_RECORD_MISC_KERNEL) == is_kernel)
				TRY(lookup_lists_add(&lookups, frame));
		}
	}
	return pool_for_each(lookups.lists.count, look_up_dso, &lookups);
}
