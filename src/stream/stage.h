/*
 * stream/stage.h: one link of a stream. It passes records on, and may drop, change or add some.
 *
 * Records belong to the events of stream->input. A stage that changes what they hold says so in the
 * attrs of stream->output, by which the last stage writes them.
 */
#pragma once

#include "data/batch.h"

struct stage {
	const struct stage_type *type;
	struct stream *stream;
	struct stage *next; /* or NULL */
	void *context;	    /* as given to stream_add(): options, and where results go */
	void *state;	    /* type->state_size bytes, zeroed at first */
	struct bytes scratch;
};

/*
 * Only feed() is required. The stream calls start(), idle() and finish() on its stages in their
 * order. With --switch-output, a stream runs from start() to finish() once for each part.
 */
struct stage_type {
	size_t state_size;
	/* May edit the output's attrs. Its features may be edited until finish(). */
	struct perch_error *(*start)(struct stage *stage);
	struct perch_error *(*feed)(struct stage *stage, struct batch batch);
	/* In place of feed(), for ordinary samples, while stream->takes_stored is set. */
	struct perch_error *(*feed_stored)(struct stage *stage, struct stored_batch batch);
	/* One record at a time, if feed() is stage_feed_each(). */
	struct perch_error *(*take)(struct stage *stage, const struct record *record);
	/* Nothing may be left pending: a pipe or the rings are empty, or the header changes. */
	struct perch_error *(*idle)(struct stage *stage);
	struct perch_error *(*finish)(struct stage *stage);
	void (*release)(struct stage *stage); /* even if start() failed or never ran */
};

MUST_USE struct perch_error *stage_feed_each(struct stage *stage, struct batch batch);

MUST_USE static inline struct perch_error *stage_pass(struct stage *stage, struct batch batch)
{
	return stage->next ? stage->next->type->feed(stage->next, batch) : NULL;
}

MUST_USE static inline struct perch_error *stage_pass_one(struct stage *stage,
							  const struct record *record)
{
	return stage_pass(stage, batch_of(record));
}

/* For a kernel's record whose fields were edited or made up: first gives it bytes that agree. */
MUST_USE struct perch_error *stage_pass_changed(struct stage *stage, struct record *record);
