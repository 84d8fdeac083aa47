/* machine/frame_names.h: finds the symbols of frames, or their source too. */
#pragma once

#include "machine/frames.h"

MUST_USE struct perch_error *frame_look_up(struct frame *frame, enum frame_detail detail);
/* In parallel: the @count distinct frames of @ids or, if that is NULL, the first @count. */
MUST_USE struct perch_error *frames_look_up(struct frames *frames, const frame_id *ids,
					    size_t count, enum frame_detail detail);
