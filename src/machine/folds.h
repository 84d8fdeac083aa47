/* machine/folds.h: gives a frame of folded code the name of the function that its caller called. */
#pragma once

#include "machine/frames.h"

/* A zeroed one is empty. */
struct folds {
	bool are_known;	     /* the recording tells of such calls in a dso that is mapped */
	VEC(bool) is_folded; /* by frame */
	struct map decided;  /* a frame and its caller's, to the frame to show plus one */
};

/* Brings @folds->is_folded up to date. */
MUST_USE struct perch_error *folds_meet_frames(struct folds *folds, struct frames *frames);
/* Replaces frames of @chain, which is innermost first. */
MUST_USE struct perch_error *folds_decide(struct folds *folds, struct frames *frames,
					  frame_id *callchain, size_t depth);
/* Finds what a recording is to store for that. All frames must be named. */
MUST_USE struct perch_error *folds_study_calls(const struct frames *frames);
void folds_release(struct folds *folds);
