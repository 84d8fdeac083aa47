/*
 * machine/folds.h: names a frame in folded code (symbol/folded.h) after the function that its
 * caller meant to call.
 */
#pragma once

#include "machine/frames.h"

/* A zeroed one is empty. */
struct folds {
	_Atomic bool are_known; /* the recording names such callees in a mapped dso */
	VEC(bool) is_folded;	/* by frame */
	struct map decided;	/* by a frame and its caller's: the frame to show */
};

/* Brings @folds->is_folded up to date. */
MUST_USE struct perch_error *folds_meet_frames(struct folds *folds, struct frames *frames);
/* Replaces the folded frames of @callchain, which is innermost first, where the callee is known. */
MUST_USE struct perch_error *folds_decide(struct folds *folds, struct frames *frames,
					  frame_id *callchain, size_t depth);
/* For the recorder: looks up the callees to store. All frames must have been named. */
MUST_USE struct perch_error *folds_study_calls(const struct frames *frames);
void folds_release(struct folds *folds);
