/*
 * machine/analysis.h: what the machine hands resolved samples to.
 *
 * An analysis answers one question about a recording, and prints nothing. It keeps its totals by
 * small integers (frames, stacks, tasks), and looks names up once, when it finishes.
 *
 * With add() and finish() alone, it gets its batches in order on one thread. With the rest, workers
 * add batches to parts, many at once, and then merge those into its totals: see stream/spread.h.
 */
#pragma once

#include "machine/sample.h"

enum {
	PART_LIMIT = 4 * BATCH_LIMIT
};

/* Some of a part's samples. A slot is a sample's position in its part. */
struct slot_set {
	uint64_t words[PART_LIMIT / 64];
};

static inline void slots_add(struct slot_set *set, unsigned slot)
{
	set->words[slot / 64] |= 1ULL << slot % 64;
}

static inline bool slots_have(const struct slot_set *set, unsigned slot)
{
	return set->words[slot / 64] >> slot % 64 & 1;
}

static inline bool slots_are_empty(const struct slot_set *set)
{
	return memcmp(set, &(struct slot_set){}, sizeof(*set)) == 0;
}

/* Lowest first. Do not break out of it. */
#define slots_for_each(slot, set) \
	for (unsigned word_ = 0, slot; word_ < COUNT_OF((set)->words); word_++) \
		for (uint64_t left_ = (set)->words[word_]; \
		     left_ && (slot = 64 * word_ + __builtin_ctzll(left_), true); \
		     left_ &= left_ - 1)

/* Up to BATCH_LIMIT samples, or else one other record. They last for the call that gets them. */
struct resolved_batch {
	struct resolved_sample *samples;
	size_t count;
	const struct record *record; /* it has taken effect already */
	const struct task *task;     /* that the record is about, or NULL */

	void *part;    /* to add the samples to, each in its slot; or NULL for the totals */
	size_t worker; /* below POOL_MOST_WORKERS; no two add() calls share one at once */
	/*
	 * Set if other workers are adding too. add() may then change only the part and what it
	 * keeps for this worker. It lists here the samples that need more, and gets those again,
	 * alone.
	 */
	struct slot_set *declined;
};

#define resolved_for_each(sample, batch) \
	for (const struct resolved_sample *sample = (batch)->samples; \
	     sample && sample < (batch)->samples + (batch)->count; sample++)

/* For add(), before it changes what workers share. */
MUST_USE static inline struct perch_error *batch_check_alone(const struct resolved_batch *batch)
{
	return batch->declined ? error_frozen() : NULL;
}

/* Gives @result, that of adding @sample, or declines the sample if that is error_frozen(). */
MUST_USE static inline struct perch_error *batch_or_decline(const struct resolved_batch *batch,
							    const struct resolved_sample *sample,
							    struct perch_error *result)
{
	if (likely(result != error_frozen()))
		return result;
	slots_add(batch->declined, sample->slot);
	return NULL;
}

/* An array of an analysis's own kind of part, in time order. */
struct part_list {
	void *items;
	size_t count;
};

struct analysis_type {
	/* Batches come in time order. A sample that waited for its user frames comes late. */
	struct perch_error *(*add)(void *state, const struct resolved_batch *batch);
	/* After the last batch and merge. May be NULL. */
	struct perch_error *(*finish)(void *state);

	/*
	 * Whether add() asks the machine about other addresses in samples of @event: data, branches
	 * or payloads. The machine may then not run ahead of it, so workers cannot help. May be
	 * NULL.
	 */
	bool (*reads_addresses)(const void *state, const struct recorded_event *event);

	size_t part_size; /* 0 if it takes no parts. A zeroed part is empty. */
	void (*empty_part)(void *part);
	void (*release_part)(void *part);
	/* Once @parts are whole, while nothing else runs: says how many merge() calls they need. */
	struct perch_error *(*seal)(void *state, struct part_list parts, size_t *count);
	void (*close_part)(void *part); /* after that, and before any merge(). May be NULL. */
	/* These run together, and beside add() for later parts. They must not use the machine. */
	struct perch_error *(*merge)(void *state, struct part_list parts, size_t i);
};

struct analysis {
	const struct analysis_type *type;
	void *state;
	struct stacks *stacks; /* if set, each sample comes with its number in this table */
	bool refuses_parts;    /* though its type has them */
	bool wants_records;    /* those that are not samples. It then gets no help from workers. */
	const struct analysis *next; /* another that is to get the same batches, or NULL */
};

/* These call @analysis and all that follow it. It may be NULL. */
MUST_USE struct perch_error *analysis_add(const struct analysis *analysis,
					  const struct resolved_batch *batch);
MUST_USE struct perch_error *analysis_finish(const struct analysis *analysis);
bool analysis_wants_records(const struct analysis *analysis);
bool analysis_reads_addresses(const struct analysis *analysis, const struct recorded_event *event);

static inline bool analysis_takes_parts(const struct analysis *analysis)
{
	return analysis->type->part_size && !analysis->refuses_parts && !analysis->next;
}
