/*
 * machine/lanes.h: resolving samples on many threads at once.
 *
 * The thread that feeds the machine binds each sample to its task and to a snapshot of its process,
 * and goes on feeding. Workers resolve the samples later, each in a lane of its own, while the
 * machine is frozen: its frames and rules are then only read. A sample that needs a new one gets
 * error_frozen(), and is resolved again, in order, once the machine has thawed. So frames have the
 * same numbers for any number of workers.
 */
#pragma once

#include "base/pool.h"
#include "machine/machine.h"

struct sample_origin {
	const struct task *task;
	const struct process *process;
};

/* The processes that some samples are bound to. A zeroed set is empty. */
struct snapshots {
	uint64_t number;
	struct snapshot *list, *spare;
	struct arena arena;
};

void snapshots_empty(struct snapshots *snapshots);
void snapshots_release(struct snapshots *snapshots);

/* Whether samples of @event may be resolved, and given to @analysis, after later records. */
bool machine_may_lag(const struct machine *machine, const struct recorded_event *event,
		     const struct analysis *analysis);
/* Whether bound samples must all be resolved before @record, which is no sample, is fed. */
bool machine_must_catch_up(const struct machine *machine, const struct record *record);
/* In place of machine_feed(). Gives each intact sample an origin, which lasts as long as
 * @snapshots. */
MUST_USE struct perch_error *machine_bind(struct machine *machine, const struct locator *locator,
					  struct snapshots *snapshots, struct stored_batch batch,
					  struct sample_origin *origins);

MUST_USE struct perch_error *machine_freeze(struct machine *machine);
void machine_thaw(struct machine *machine);

/* Parsed samples of one part. Their slots are positions in @origins. */
struct bound_batch {
	struct batch parsed;
	const uint16_t *slots;
	const struct sample_origin *origins;
};

/*
 * Appends the samples to @batch, unless they are declined or must wait for their user frames. Their
 * call chains last until the worker's next batch.
 */
MUST_USE struct perch_error *machine_resolve(struct machine *machine, struct bound_batch bound,
					     struct resolved_batch *batch);

/* machine_unwind() for each sample of @batch, on @workers. */
MUST_USE struct perch_error *machine_unwind_batch(struct machine *machine, struct pool *workers,
						  struct batch batch, struct unwound *results);
