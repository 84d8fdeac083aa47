/* runtime/java/unwind.h: one step up from a frame of a JVM's generated code. */
#pragma once

#include "runtime/java/blobs.h"

enum java_step {
	JAVA_STEPPED,
	JAVA_NOT_COPIED, /* the caller is beyond the copy of the stack */
	JAVA_BETWEEN_FRAMES,
	JAVA_PARKED /* the callers are a virtual thread's, and are on the heap */
};

/* @state is in @blob, and moves to its caller only with JAVA_STEPPED. */
MUST_USE struct perch_error *java_step(struct jvm *jvm, const struct code_blob *blob,
				       struct unwind_state *state, bool is_caller,
				       enum java_step *step);
/* Whether a call can return to @pc, in @blob. */
bool java_can_return_to(const struct jvm *jvm, const struct code_blob *blob, uint64_t pc);
/* Whether @pc, in @blob, stands in for the frames of a virtual thread that are on the heap. */
bool java_is_return_barrier(const struct code_blob *blob, uint64_t pc);
/* Whether the code at @pc, which is not a caller, has set the frame pointer if it ever does. */
bool java_has_frame(struct jvm *jvm, const struct code_blob *blob, uint64_t pc);
