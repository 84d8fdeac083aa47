/*
 * machine/runtime_frames.h: the call chain builder's work for Python, Java and JavaScript. It finds
 * a sample's runtime stack, live or in the recording, and mixes that with the native frames.
 */
#pragma once

#include "machine/runtime_records.h"
#include "machine/unwinder.h"

/* Set @reader and the flags, and zero the rest. */
struct runtime_frames {
	struct runtime_reader *reader; /* NULL unless it is live */
	bool hides_interpreter, is_off;
	struct runtime_stacks stacks;
	struct runtime_definitions definitions;
	struct mixed_stack mixed;
};

static inline bool runtime_frames_may_have(const struct runtime_frames *runtime,
					   const struct record *record)
{
	return (record->sample.runtime_stack && !runtime->is_off) ||
	       (runtime->reader && runtime->reader->knows(runtime->reader, record->sample.pid));
}

/* In place of callchain_resolve(), which it calls. *@node is the runtime stack, and may be 0. */
MUST_USE struct perch_error *runtime_frames_resolve(
	struct runtime_frames *runtime, struct callchain *callchain, struct unwinder *unwinder,
	const struct process *process, const struct record *record, const struct words *late_frames,
	uint32_t *node);
/* Drops the interpreter's own frames if that is wanted, and marks of gaps unless @keeps_gaps. */
void runtime_frames_trim(const struct runtime_frames *runtime, const struct frames *frames,
			 struct callchain *callchain, bool keeps_gaps);
void runtime_frames_release(struct runtime_frames *runtime);
