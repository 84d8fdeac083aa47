/* machine/frame_names.h: finds the symbols of frames, or their source too. */
#pragma once

#include "machine/frames.h"

MUST_USE struct perch_error *frame_look_up(struct frame *frame, enum frame_detail detail);
/* In parallel: the @count distinct frames of @ids or, if that is NULL, the first @count. */
MUST_USE struct perch_error *frames_look_up(struct frames *frames, const frame_id *ids,
					    size_t count, enum frame_detail detail);

static inline bool frame_is_looked_up(const struct frame *frame, enum frame_detail detail)
{
	return detail == FRAME_SOURCE ? frame->is_located : frame->is_named;
}

/* frame_look_up() for one of @frames, which may be frozen. */
MUST_USE static inline struct perch_error *frames_look_up_one(const struct frames *frames,
							      struct frame *frame,
							      enum frame_detail detail)
{
	if (frame_is_looked_up(frame, detail))
		return NULL;
	TRY(frames_check_thawed(frames));
	return frame_look_up(frame, detail);
}
