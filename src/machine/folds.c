#include "machine/folds.h"

#include "machine/frame_names.h"
#include "symbol/callees.h"
#include "symbol/folded.h"

struct perch_error *folds_meet_frames(struct folds *folds, struct frames *frames)
{
	while (folds->is_folded.count < frames->all.count) {
		struct frame *frame = &frames->all.items[folds->is_folded.count];
		bool matters = frame->dso && dso_knows_callees(frame->dso);

		TRY(frames_check_thawed(frames));
		if (matters)
			TRY(frame_look_up(frame, FRAME_SYMBOL));
		TRY(vec_push(&folds->is_folded,
			     matters && frame->symbol && is_folded_name(frame->symbol->name)));
	}
	return NULL;
}

static struct perch_error *decide(struct frames *frames, frame_id *id, const struct frame *caller)
{
	struct frame frame = frames->all.items[*id];
	const struct symbol *called =
		caller->dso == frame.dso ? dso_callee(frame.dso, caller->offset - caller->is_return)
					 : NULL;

	if (!called || called->start != frame.symbol->start)
		return NULL;
	frame.symbol = called;
	return frames_add(frames, &frame, id);
}

struct perch_error *folds_decide(struct folds *folds, struct frames *frames, frame_id *callchain,
				 size_t depth)
{
	TRY(folds_meet_frames(folds, frames));
	for (size_t i = 0; i + 1 < depth; i++) {
		if (likely(!folds->is_folded.items[callchain[i]]))
			continue;
		uint64_t key = (uint64_t)callchain[i] << 32 | callchain[i + 1];
		const struct map_entry *known = map_find(&folds->decided, key);

		if (known) {
			callchain[i] = known->number;
			continue;
		}
		TRY(frames_check_thawed(frames));
		TRY(decide(frames, &callchain[i], &frames->all.items[callchain[i + 1]]));
		NEED(map_entry(&folds->decided, key))->number = callchain[i];
	}
	return NULL;
}

struct perch_error *folds_study_calls(const struct frames *frames)
{
	vec_for_each(frame, &frames->all)
		if (frame->dso && frame->dso->key.kind == DSO_FILE)
			TRY(dso_study_call(frame->dso, frame->offset - frame->is_return));
	return NULL;
}

void folds_release(struct folds *folds)
{
	vec_release(&folds->is_folded);
	map_release(&folds->decided);
}
