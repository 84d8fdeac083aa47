/* runtime/node/frames.h: tells which of V8's code a native frame is in, and finds its caller. */
#pragma once

#include "runtime/node/code.h"
#include "runtime/node/leaf.h"

enum {
	V8_REMEMBERED_MAPS = 8
};

struct v8_frames {
	struct v8_codes codes;
	const struct dso *binary;
	/* V8 maps its builtins again near each isolate's code, or else copies them there. */
	uint64_t builtin_maps[V8_REMEMBERED_MAPS];
	unsigned next_map;
	struct map copied_pages;
};

struct v8_frame {
	enum {
		V8_NOT_OURS,
		V8_BUILTIN,
		V8_GENERATED
	} kind;
	uint64_t builtin;	    /* the offset among the builtins of the instruction */
	const struct v8_code *code; /* of generated code; NULL if it is unknown, or is wasm */
	struct v8_return return_address;
	struct v8_slots slots; /* at the frame pointer, even if that is its caller's */
};

MUST_USE struct perch_error *v8_examine(struct v8_frames *frames, const struct native_frame *native,
					struct v8_frame *frame);
/* Moves @state, which is in @frame, to its caller. */
MUST_USE struct perch_error *v8_step(struct v8_frames *frames, const struct v8_frame *frame,
				     struct unwind_state *state, enum step_result *step);
/* It can be used again afterwards. */
void v8_frames_release(struct v8_frames *frames);
