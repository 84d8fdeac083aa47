/*
 * runtime/node/maglev.h: the inlined calls of Maglev's code in Node 24, which has no source
 * positions. They come from what the deoptimizer needs to turn its frame into the interpreter's.
 * That is exact at a call. Elsewhere it is taken from the next check or call.
 */
#pragma once

#include "runtime/node/heap.h"

enum {
	V8_DEEPEST_INLINING = 32
};

struct v8_maglev {
	const struct arch *arch;
	struct span safepoints, exits, translations;
};

struct v8_maglev_frame {
	int32_t literal; /* the index of its function */
	int32_t bytecode_offset;
};

/* The code ends at @end, and has the deoptimization data @data. */
MUST_USE struct perch_error *v8_maglev_read(struct v8_heap *heap, uint64_t end, uint64_t data,
					    struct v8_maglev *maglev, bool *is_read);
/* Fills @frames, from the outermost on, and gives their number. */
size_t v8_maglev_frames(const struct v8_maglev *maglev, struct span text, uint64_t offset,
			bool is_return, struct v8_maglev_frame frames[V8_DEEPEST_INLINING]);
