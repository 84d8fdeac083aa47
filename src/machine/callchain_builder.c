#include "machine/callchain_builder.h"

#include "machine/skid.h"

enum {
	ROOT_FRAMES = 3 /* as many as glibc puts above main() */
};

static bool has_ip(const struct record *record)
{
	return record->event->attr.sample_type & PERF_SAMPLE_IP;
}

/* If the chain is cut, *@mark is the frame that says why. */
static inline struct perch_error *resolve_and_count(struct callchain_builder *builder,
						    struct callchain *callchain,
						    const struct process *process,
						    const struct record *record,
						    const struct words *late_frames, frame_id *mark)
{
	struct frames *frames = &builder->unwinder.resolver->frames;

	TRY(callchain_resolve(callchain, &builder->unwinder, process, record, late_frames));
	const frame_id *ids = callchain->frames.items;
	size_t depth = callchain->frames.count;

	frames_hit_all(frames, ids, depth);
	for (size_t i = MAX(depth, ROOT_FRAMES + 1) - ROOT_FRAMES; i < depth; i++)
		frames->root_hits.items[ids[i]]++;
	builder->count += depth || callchain->cut;
	builder->callerless_count += callchain->lacks_callers;
	if (likely(!callchain->cut))
		return NULL;
	return cuts_count(&builder->cuts, frames, callchain->cut,
			  depth ? frames->all.items[ids[depth - 1]].dso : NULL, 1, mark);
}

static NEVER_INLINE struct perch_error *undo_skid(struct callchain_builder *builder,
						  struct callchain *callchain,
						  const struct resolved_sample *sample)
{
	bool has_gap = false;
	frame_id mark;

	TRY(skid_undo(callchain, &builder->unwinder, sample->leaf, sample->record->sample.ip,
		      &has_gap));
	if (!has_gap)
		return NULL;
	TRY(cuts_count(&builder->cuts, &builder->unwinder.resolver->frames, CUT_SKID, NULL,
		       !callchain->cut, &mark));
	return callchain_splice(callchain, 1, 0, mark, 0);
}

static struct perch_error *add_leaf(struct callchain *callchain,
				    const struct resolved_sample *sample)
{
	return callchain_splice(callchain, 0, 0, sample->leaf, sample->record->sample.ip);
}

static struct perch_error *add_recorded(struct callchain_builder *builder,
					struct callchain *callchain, const struct process *process,
					const struct words *late_frames,
					struct resolved_sample *sample)
{
	bool marks = builder->form >= CALLCHAIN_MARKED;
	frame_id mark = 0;

	TRY(resolve_and_count(builder, callchain, process, sample->record, late_frames, &mark));
	if (callchain->frames.count && unlikely(callchain->frames.items[0] != sample->leaf) &&
	    marks && has_ip(sample->record))
		TRY(undo_skid(builder, callchain, sample));
	sample->lacks_callers = callchain->lacks_callers;
	if (likely(!callchain->cut))
		return NULL;
	if (!callchain->frames.count)
		TRY(add_leaf(callchain, sample));
	return marks ? callchain_splice(callchain, callchain->frames.count, 0, mark, 0) : NULL;
}

/* The leaf is the same with call chains and without, so one may be resolved just for it. */
static NEVER_INLINE struct perch_error *decide_folds(struct callchain_builder *builder,
						     struct callchain *callchain,
						     const struct process *process,
						     struct resolved_sample *sample)
{
	struct frames *frames = &builder->unwinder.resolver->frames;

	if (!builder->form) {
		TRY(folds_meet_frames(&builder->folds, frames));
		if (!builder->folds.is_folded.items[sample->leaf])
			return NULL;
		TRY(callchain_resolve(callchain, &builder->unwinder, process, sample->record,
				      NULL));
	}
	bool starts_at_leaf = callchain->frames.count && callchain->frames.items[0] == sample->leaf;

	TRY(folds_decide(&builder->folds, frames, callchain->frames.items,
			 callchain->frames.count));
	if (starts_at_leaf)
		sample->leaf = callchain->frames.items[0];
	return NULL;
}

static NEVER_INLINE struct perch_error *add_runnable_frame(struct callchain_builder *builder,
							   struct callchain *callchain,
							   struct resolved_sample *sample)
{
	static const struct symbol symbol = { .name = "[runnable]" };
	struct frame frame = { .symbol = &symbol,
			       .cpumode = PERF_RECORD_MISC_USER,
			       .is_named = true,
			       .is_located = true };

	if (!builder->has_runnable_frame)
		TRY(frames_add(&builder->unwinder.resolver->frames, &frame,
			       &builder->runnable_frame));
	builder->has_runnable_frame = true;
	sample->leaf = builder->runnable_frame;
	return builder->form ? callchain_splice(callchain, 0, 0, sample->leaf, 0) : NULL;
}

struct perch_error *callchain_build(struct callchain_builder *builder, struct callchain *callchain,
				    const struct process *process, const struct words *late_frames,
				    struct resolved_sample *sample)
{
	const struct record *record = sample->record;

	if (builder->form)
		TRY(add_recorded(builder, callchain, process, late_frames, sample));
	if (unlikely(builder->folds.are_known))
		TRY(decide_folds(builder, callchain, process, sample));
	if (unlikely(record->misc & MISC_RUNNABLE) && record->event->is_wait)
		TRY(add_runnable_frame(builder, callchain, sample));
	sample->has_callchain = builder->form && callchain->frames.count;
	if (!sample->has_callchain && has_ip(record))
		frames_hit(&builder->unwinder.resolver->frames, sample->leaf);
	if (!builder->form)
		return NULL;
	sample->depth = MIN(callchain->frames.count, builder->max_depth);
	if (builder->form == CALLCHAIN_FROM_LEAF &&
	    unlikely(!sample->depth ||
		     (callchain->frames.items[0] != sample->leaf && has_ip(record)))) {
		TRY(add_leaf(callchain, sample));
		sample->depth++;
	}
	sample->frames = callchain->frames.items;
	sample->addresses = callchain->addresses.items;
	return NULL;
}

struct perch_error *callchain_build_stored(struct callchain_builder *builder,
					   struct callchain *callchain,
					   const struct process *process,
					   const struct record *record)
{
	frame_id mark;

	TRY(resolve_and_count(builder, callchain, process, record, NULL, &mark));
	return callchain_store(callchain, &builder->unwinder.resolver->frames);
}

void callchain_builder_release(struct callchain_builder *builder)
{
	unwinder_release(&builder->unwinder);
	cuts_release(&builder->cuts);
	folds_release(&builder->folds);
}
