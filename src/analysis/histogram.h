/*
 * analysis/histogram.h: the totals of a profile's samples, keyed by small integers.
 *
 * This is all that a view does for each sample. Names come later, once for each distinct thing.
 */
#pragma once

#include "analysis/keys.h"
#include "analysis/parallelism.h"
#include "machine/filter.h"

/* What some measures need to know of a sample. Unless they are asked for, it is 1 and zeros. */
struct ledger_traits {
	uint64_t parallelism, weights[WEIGHT_COUNT];
};

/* What samples have in common apart from their place. */
struct ledger_context {
	const struct recorded_event *event;
	const struct task *task; /* unless by_thread, only the first that had this name */
	struct ledger_traits traits;
	const uint64_t *numbers; /* see ledger_number() */
};

struct ledger_cell {
	uint32_t context;
	frame_id leaf;
	stack_id stack; /* 0 without stacks */
	uint32_t next;	/* the event's next cell, plus one; or 0 */
	uint64_t period, samples;
};

/* All of an event's samples in the chosen times and CPUs, those that names filter out included. */
struct ledger_total {
	uint64_t period, samples;
	uint64_t latency; /* each period, divided by the number of threads that were running */
	uint32_t first_cell, last_cell; /* each plus one */
};

struct ledger_options {
	struct key_list keys;	     /* rows can be made for these, and for any key of a site */
	const struct filter *filter; /* or NULL */
	bool by_thread;		     /* even if no key needs it */
	bool with_stacks, with_parallelism, with_weights;
	const id_list *parallelisms; /* keeps the samples at these levels; or NULL */
	bool by_branch;	       /* each branch of a sample counts as 1, in place of its period */
	bool by_weight;	       /* each sample counts as its weight, or else as 1 */
	bool without_nameless; /* drops the samples that hit no symbol */
};

struct ledger {
	struct ledger_options options;
	struct key_scope *scope;
	VEC(struct ledger_context) contexts;
	VEC(struct ledger_cell) cells;
	struct stacks stacks;
	VEC(struct ledger_total) totals; /* see ledger_total() */
	uint64_t first_time, last_time;
	uint64_t sample_count, parallel_count; /* all, and those with other threads running */
	bool has_refused;		       /* some sample */
	struct parallelism parallelism;	       /* give it the records that are not samples */

	/* The rest finds contexts and cells. */
	struct ledger_cell waiting[STACKS_BATCH]; /* their stack is its depth, so far */
	VEC(frame_id) waiting_frames;
	size_t waiting_count;
	bool samples_differ; /* in more than their task, event and place */
	bool is_plain;	     /* nor is any filtered, or weighed by anything but its period */
	VEC(const struct key *) readers;
	VEC(uint64_t) numbers;
	VEC(struct task_memo) tasks;
	VEC(uint8_t) frame_verdicts;
	VEC(uint32_t) first_cells;
	struct hash_index context_index, cell_index;
	struct arena arena;
};

/* @scope, the keys and the filter must outlive the ledger. Release it even after a failure. */
MUST_USE struct perch_error *ledger_init(struct ledger *ledger,
					 const struct ledger_options *options,
					 struct key_scope *scope);
MUST_USE struct perch_error *ledger_add(struct ledger *ledger, const struct profile_sample *sample);
/* Brings the cells up to date with the samples so far. */
MUST_USE struct perch_error *ledger_settle(struct ledger *ledger);
/*
 * Fills an empty ledger from one with the same options, less all but @eighths of each eight
 * samples. The cells, contexts and stacks that then have none are left behind, and so is
 * parallelism.
 */
MUST_USE struct perch_error *ledger_absorb(struct ledger *ledger, struct ledger *from,
					   unsigned eighths);
/* No more samples will come: settles, and frees what only finds cells and stacks. */
MUST_USE struct perch_error *ledger_close(struct ledger *ledger);
void ledger_release(struct ledger *ledger);

struct ledger_total ledger_total(const struct ledger *ledger, const struct recorded_event *event);
/* What @key read from the samples of @context; 0 if it is not one of the ledger's keys. */
uint64_t ledger_number(const struct ledger *ledger, const struct ledger_context *context,
		       const struct key *key);
