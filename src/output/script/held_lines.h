/*
 * output/script/held_lines.h: lets script read on while the kernel's symbols load on another
 * thread.
 *
 * From the first kernel frame until the symbols are loaded, lines are kept here, with frame ids in
 * place of the frames' text. It is bounded: once it is full, script waits for the symbols.
 */
#pragma once

#include "output/script/frames.h"

struct held_lines {
	struct machine *machine;
	struct output *out;
	bool may_begin; /* no kernel frame has been met yet */
	size_t frames_seen, reviews;
	struct dso *awaited; /* the kernel, while lines are kept; else NULL */
	struct output text;
	frame_codes codes;
	VEC(struct kept_stack) stacks;
};

struct held_lines held_lines_start(struct machine *machine, struct output *out, bool may_begin);
/* Starts keeping lines, or prints those kept, as need be. Call it before each line. */
MUST_USE struct perch_error *held_lines_review(struct held_lines *held);

/* Where to print the next line. */
static inline struct output *held_lines_output(struct held_lines *held)
{
	return held->awaited ? &held->text : held->out;
}

/* In place of frame_texts_print(), while lines are kept. */
MUST_USE struct perch_error *held_lines_add_frames(struct held_lines *held,
						   struct frame_texts *texts,
						   const struct resolved_sample *sample);
/* Prints what was kept, and keeps no more. */
MUST_USE struct perch_error *held_lines_print(struct held_lines *held);
void held_lines_release(struct held_lines *held);
