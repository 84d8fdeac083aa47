/*
 * output/script/backlog.h: lets script read on while the kernel's symbols load on another thread.
 *
 * From the first kernel frame until the symbols are loaded, lines are kept here, with frame ids in
 * place of the frames' text. It is bounded: once it is full, script waits for the symbols.
 */
#pragma once

#include "output/script/frames.h"

struct backlog {
	struct machine *machine;
	struct output *out;
	bool may_begin; /* no kernel frame has been met yet */
	size_t frames_seen, reviews;
	struct dso *awaited; /* the kernel, while lines are kept; else NULL */
	struct output text;
	frame_codes codes;
	VEC(struct kept_stack) stacks;
};

struct backlog backlog_start(struct machine *machine, struct output *out, bool may_begin);
/* Starts keeping lines, or prints those kept, as need be. Call it before each line. */
MUST_USE struct perch_error *backlog_review(struct backlog *backlog);

/* Where to print the next line. */
static inline struct output *backlog_output(struct backlog *backlog)
{
	return backlog->awaited ? &backlog->text : backlog->out;
}

/* In place of frame_texts_print(), while lines are kept. */
MUST_USE struct perch_error *backlog_add_frames(struct backlog *backlog, struct frame_texts *texts,
						const struct resolved_sample *sample);
/* Prints what was kept, and keeps no more. */
MUST_USE struct perch_error *backlog_print(struct backlog *backlog);
void backlog_release(struct backlog *backlog);
