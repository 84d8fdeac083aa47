/* api/sample.h: what stands behind a public sample. Each reader or sampler reuses one. */
#pragma once

#include <perch/sample.h>

#include "base/arena.h"
#include "stream/stream.h"

enum {
	SAMPLE_DATA_FIELDS = PERCH_DATA_USER_STACK + 1
};

/* The public frames for one frame_id: its inlined functions, and then itself. */
struct shown_frame {
	const struct perch_frame *first; /* NULL until it is asked for */
	size_t count;
};

/* Set callback, context and with_lines, and zero the rest. */
struct perch_sample {
	perch_sample_fn *callback;
	void *context;
	struct machine *machine;
	bool with_lines;

	const struct resolved_sample *found;
	struct record *editable; /* within a rewrite: the record to be written */
	bool is_dropped;
	struct bytes new_data[SAMPLE_DATA_FIELDS];

	VEC(struct shown_frame) shown; /* by frame_id */
	VEC(const struct perch_frame *) stack;
	bool has_stack;
	struct arena arena;
};

/* The first calls the callback for one sample. The analysis does that for every sample. */
MUST_USE struct perch_error *public_sample_show(struct perch_sample *sample,
						const struct resolved_sample *found);
struct analysis public_sample_analysis(struct perch_sample *sample);
/* Opens the machine of @stream as libperch wants it. */
MUST_USE struct perch_error *public_sample_open(struct perch_sample *sample, struct stream *stream,
						const char *symfs);
void public_sample_release(struct perch_sample *sample);
