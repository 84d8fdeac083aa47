/*
 * stream/stage.h: one link of a rewrite's chain.
 *
 * A step passes on, drops, changes or adds records, which are in the host's byte order and belong
 * to the input's events. The last one writes their fields as the output's attrs lay them out.
 * To add one, define its step_type and list it in rewrite.c.
 */
#pragma once

#include "stream/rewrite.h"

struct step {
	const struct step_type *type;
	struct step *next;
	const struct rewrite_options *options;
	const struct recording *input;
	/* Starts as a copy of the input. Edit attrs in start(), and features until finish(). */
	struct recording *output;
	struct bytes scratch;
	void *state; /* type->state_size bytes, zeroed */
};

/* Only feed() is required. Each function is called on the steps in the order of the chain. */
struct step_type {
	bool (*is_wanted)(const struct rewrite_options *options);
	size_t state_size;
	struct perch_error *(*start)(struct step *step);
	struct perch_error *(*feed)(struct step *step, const struct record *record);
	struct perch_error *(*finish)(struct step *step);
	void (*release)(struct step *step); /* even if start() failed or never ran */
};

extern const struct step_type sched_stat_step, cut_step, build_ids_step, digest_step, compat_step,
	join_step, edit_step, output_step;

MUST_USE static inline struct perch_error *step_pass(struct step *step, const struct record *record)
{
	return step->next->type->feed(step->next, record);
}

/* For a copy of a kernel's record whose fields were edited: gives it bytes that agree. */
MUST_USE struct perch_error *step_pass_changed(struct step *step, struct record *record);
