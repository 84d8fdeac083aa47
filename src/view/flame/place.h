/* view/flame/place.h: from stacks of frames to a flame graph's tree of functions. */
#pragma once

#include "profile/profile.h"
#include "view/flame/backlog.h"

/*
 * Names the profile's frames, and moves the samples of @backlog, which is finished, to @graph. The
 * outermost frame of each of its chains is no frame, but the function that is its thread's name.
 */
MUST_USE struct perch_error *flame_place(struct flame_graph *graph, struct flame_backlog *backlog,
					 struct profile *profile, bool with_inlines);
