#include "machine/callchain_builder.h"

#include "machine/skid.h"

enum {
	ROOT_FRAMES = 3 /* as many as glibc puts above main() */
};

static bool has_ip(const struct record *record)
{
	return record->event->attr.sample_type & PERF_SAMPLE_IP;
}

/* What a chain adds to the counts, once it is sure to be finished. */
struct uncounted {
	const frame_id *frames; /* as they were recorded */
	size_t depth;
	struct cut *cut;	/* or NULL */
	struct cut *gap;	/* among a runtime's frames; or NULL */
	uint32_t runtime_stack; /* yet to be put in */
};

static inline struct perch_error *resolve(struct callchain_builder *builder,
					  struct callchain *callchain,
					  const struct process *process,
					  const struct record *record,
					  const struct words *late_frames, struct uncounted *chain)
{
	struct frames *frames = &builder->unwinder.resolver->frames;

	TRY(vec_reserve(&callchain->frames, HIT_USUAL_DEPTH));
	*chain = (struct uncounted){};
	if (unlikely(runtime_frames_may_have(&builder->runtime, record)))
		TRY(runtime_frames_resolve(&builder->runtime, callchain, &builder->unwinder,
					   process, record, late_frames, &chain->runtime_stack));
	else
		TRY(callchain_resolve(callchain, &builder->unwinder, process, record, late_frames));
	chain->frames = callchain->frames.items;
	chain->depth = callchain->frames.count;
	if (likely(!callchain->cut))
		return NULL;
	return cuts_find(&builder->cuts, frames, callchain->cut,
			 chain->depth ? frames->all.items[chain->frames[chain->depth - 1]].dso
				      : NULL,
			 &chain->cut);
}

/* A sample in user space then belongs to the innermost frame that is left. @leaf may be NULL. */
static NEVER_INLINE struct perch_error *add_runtime_frames(struct callchain_builder *builder,
							   struct callchain *callchain,
							   struct uncounted *chain, frame_id *leaf)
{
	struct resolver *resolver = builder->unwinder.resolver;
	frame_id first = chain->depth ? chain->frames[0] : 0;

	TRY(runtime_stacks_apply(&builder->runtime.stacks, chain->runtime_stack, resolver,
				 &builder->cuts, callchain, &chain->gap));
	if (builder->runtime.hides_interpreter || chain->gap)
		runtime_frames_trim(&builder->runtime, &resolver->frames, callchain,
				    builder->form >= CALLCHAIN_MARKED);
	chain->frames = callchain->frames.items;
	chain->depth = callchain->frames.count;
	callchain->lacks_callers = false;
	if (leaf && chain->depth && chain->frames[0] != first &&
	    resolver->frames.all.items[*leaf].cpumode == PERF_RECORD_MISC_USER)
		*leaf = chain->frames[0];
	return NULL;
}

static ALWAYS_INLINE struct perch_error *count(struct callchain_counts *counts,
					       struct frames *frames,
					       const struct callchain *callchain,
					       struct uncounted chain)
{
	size_t near_root = MIN(MAX(chain.depth, 1) - 1, ROOT_FRAMES);

	counts->all += chain.depth || callchain->cut;
	counts->callerless += callchain->lacks_callers;
	if (unlikely(chain.cut || chain.gap))
		(chain.gap ?: chain.cut)->count++;
	if (!chain.depth)
		return NULL;
	if (callchain->lacks_callers && chain.depth > callchain->first_user)
		TRY(hits_count(&counts->hits, frames, HIT_ALONE,
			       chain.frames + callchain->first_user, 1));
	TRY(hits_count(&counts->hits, frames, HIT_NEAR_ROOT, chain.frames + chain.depth - near_root,
		       near_root));
	return hits_log(&counts->hits, frames, chain.frames, chain.depth, HIT_USUAL_DEPTH);
}

static NEVER_INLINE struct perch_error *undo_skid(struct callchain_builder *builder,
						  struct callchain *callchain,
						  const struct resolved_sample *sample,
						  struct uncounted *chain)
{
	bool has_gap = false;
	struct cut *gap;

	TRY(skid_undo(callchain, &builder->unwinder, sample->leaf, sample->record->sample.ip,
		      &has_gap));
	if (!has_gap)
		return NULL;
	TRY(cuts_find(&builder->cuts, &builder->unwinder.resolver->frames, CUT_SKID, NULL, &gap));
	chain->cut = chain->cut ?: gap;
	return callchain_splice(callchain, 1, 0, gap->frame, 0);
}

static struct perch_error *add_leaf(struct callchain *callchain,
				    const struct resolved_sample *sample)
{
	return callchain_splice(callchain, 0, 0, sample->leaf, sample->record->sample.ip);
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

	if (!builder->has_runnable_frame) {
		TRY(frames_add(&builder->unwinder.resolver->frames, &frame,
			       &builder->runnable_frame));
		builder->has_runnable_frame = true;
	}
	sample->leaf = builder->runnable_frame;
	return builder->form ? callchain_splice(callchain, 0, 0, sample->leaf, 0) : NULL;
}

static bool has_skid(const struct callchain_builder *builder, const struct callchain *callchain,
		     const struct resolved_sample *sample)
{
	return builder->form >= CALLCHAIN_MARKED && callchain->frames.count &&
	       callchain->frames.items[0] != sample->leaf && has_ip(sample->record);
}

static bool is_runnable(const struct record *record)
{
	return record->misc & MISC_RUNNABLE && record->event->is_wait;
}

static NEVER_INLINE struct perch_error *correct(struct callchain_builder *builder,
						struct callchain_counts *counts,
						struct callchain *callchain,
						const struct process *process,
						struct resolved_sample *sample,
						struct uncounted *chain)
{
	const struct cut *cut = chain->cut;

	if (chain->depth) {
		TRY(vec_reserve(&counts->recorded, MAX(chain->depth, HIT_USUAL_DEPTH)));
		chain->frames = memcpy(counts->recorded.items, chain->frames,
				       chain->depth * sizeof(frame_id));
	}
	if (has_skid(builder, callchain, sample))
		TRY(undo_skid(builder, callchain, sample, chain));
	if (cut && !callchain->frames.count)
		TRY(add_leaf(callchain, sample));
	if (cut && builder->form >= CALLCHAIN_MARKED)
		TRY(callchain_splice(callchain, callchain->frames.count, 0, cut->frame, 0));
	if (builder->folds.are_known)
		TRY(decide_folds(builder, callchain, process, sample));
	return is_runnable(sample->record) ? add_runnable_frame(builder, callchain, sample) : NULL;
}

struct perch_error *callchain_build(struct callchain_builder *builder,
				    struct callchain_counts *counts, struct callchain *callchain,
				    const struct process *process, const struct words *late_frames,
				    struct resolved_sample *sample)
{
	struct frames *frames = &builder->unwinder.resolver->frames;
	const struct record *record = sample->record;
	struct uncounted chain = {};

	if (builder->form || runtime_frames_may_have(&builder->runtime, record))
		TRY(resolve(builder, callchain, process, record, late_frames, &chain));
	if (unlikely(chain.runtime_stack))
		TRY(add_runtime_frames(builder, callchain, &chain, &sample->leaf));
	if (unlikely(chain.cut || builder->folds.are_known || is_runnable(record) ||
		     has_skid(builder, callchain, sample)))
		TRY(correct(builder, counts, callchain, process, sample, &chain));
	sample->has_callchain = builder->form && callchain->frames.count;
	if (!sample->has_callchain && has_ip(record))
		TRY(hits_count(&counts->hits, frames, HIT_ANYWHERE, &sample->leaf, 1));
	if (!builder->form)
		return NULL;
	TRY(count(counts, frames, callchain, chain));
	sample->lacks_callers = callchain->lacks_callers;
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
					   struct callchain_counts *counts,
					   struct callchain *callchain,
					   const struct process *process,
					   const struct record *record)
{
	struct frames *frames = &builder->unwinder.resolver->frames;
	struct uncounted chain;

	TRY(resolve(builder, callchain, process, record, NULL, &chain));
	TRY(callchain_store(callchain, frames));
	callchain->runtime_stack = record->sample.runtime_stack ?: chain.runtime_stack;
	if (unlikely(chain.runtime_stack))
		TRY(add_runtime_frames(builder, callchain, &chain, NULL));
	return count(counts, frames, callchain, chain);
}

void callchain_builder_release(struct callchain_builder *builder)
{
	unwinder_release(&builder->unwinder);
	cuts_release(&builder->cuts);
	folds_release(&builder->folds);
	runtime_frames_release(&builder->runtime);
}
