/* api/sample.h: what stands behind a public sample. Each reader or sampler reuses one. */
#pragma once

#include <perch/sample.h>

#include "base/arena.h"
#include "machine/machine.h"

enum {
	SAMPLE_DATA_FIELDS = PERCH_DATA_USER_STACK + 1
};

/* The public frames of one of the profile's: its inlined functions, and then itself. */
struct shown_frame {
	const struct perch_frame *first; /* NULL until it is asked for */
	size_t count;
};

/* Set the first four, and zero the rest. */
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

/* For a machine_sink whose context is the sample: calls the callback. */
MUST_USE struct perch_error *public_sample_show(void *sample, const struct resolved_sample *found);
void public_sample_release(struct perch_sample *sample);
