/*
 * machine/analysis.h: what the machine hands resolved samples to.
 *
 * An analysis answers one question about a recording, and prints nothing. It keeps its totals by
 * small integers (frames, stacks, tasks), and looks names up once, when it finishes.
 */
#pragma once

#include "machine/sample.h"

/* Up to BATCH_LIMIT samples, or else one other record. They last for the call that gets them. */
struct resolved_batch {
	struct resolved_sample *samples;
	size_t count;
	const struct record *record; /* it has taken effect already */
	const struct task *task;     /* that the record is about, or NULL */
};

#define resolved_for_each(sample, batch) \
	for (const struct resolved_sample *sample = (batch)->samples; \
	     sample && sample < (batch)->samples + (batch)->count; sample++)

struct analysis_type {
	/* Batches come in time order. A sample that waited for its user frames comes late. */
	struct perch_error *(*add)(void *state, const struct resolved_batch *batch);
	/*
	 * Leaves @state as if it had also been given the batches of @later, which has the same
	 * options and machine, and is only released afterwards. NULL if one instance must see all.
	 */
	struct perch_error *(*merge)(void *state, void *later);
	/* After the last batch, or the last merge. May be NULL. */
	struct perch_error *(*finish)(void *state);
};

struct analysis {
	const struct analysis_type *type;
	void *state;
	struct stacks *stacks;	     /* if set, each sample comes with its number in this table */
	bool wants_records;	     /* those that are not samples */
	const struct analysis *next; /* another that is to get the same batches, or NULL */
};

/* These call @analysis and all that follow it. It may be NULL. */
MUST_USE struct perch_error *analysis_add(const struct analysis *analysis,
					  const struct resolved_batch *batch);
MUST_USE struct perch_error *analysis_finish(const struct analysis *analysis);
bool analysis_wants_records(const struct analysis *analysis);
