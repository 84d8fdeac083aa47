/* machine/state.h: the inside of a machine, for this folder alone. */
#pragma once

#include "machine/callchain_builder.h"
#include "machine/deferred.h"
#include "machine/lanes.h"
#include "machine/placeholder.h"
#include "machine/preload.h"
#include "machine/scheduler.h"

/* What the records say of samples that were never stored. */
struct recorded_losses {
	uint64_t in_rings;    /* as LOST records tell them */
	uint64_t in_summary;  /* the same ones, as the recorder read them at the end */
	uint64_t in_hardware; /* dropped before they reached a ring */
	uint64_t throttles;
};

/* Sums of one event's periods. */
struct event_periods {
	uint64_t all;
	uint64_t unsampled[UNSAMPLED_CAUSES + 1]; /* the last is for causes that we do not know */
};

static inline void event_periods_add(struct event_periods *sum, const struct event_periods *more)
{
	sum->all += more->all;
	for (size_t cause = 0; cause < COUNT_OF(sum->unsampled); cause++)
		sum->unsampled[cause] += more->unsampled[cause];
}

/* The batch that machine_feed() is resolving. */
struct resolved_buffer {
	struct resolved_sample samples[BATCH_LIMIT];
	size_t count;
};

/* What one thread needs to resolve samples, and what it has counted: see machine/lanes.h. */
struct lane {
	uint64_t sample_count;
	uint64_t period_sum; /* of all events, so no total can overflow unless this does */
	bool periods_overflow;
	VEC(struct event_periods) periods; /* by the index of the event */
	struct callchain_counts chains;
	struct callchain callchains[BATCH_LIMIT];
	struct recent_callers *recent; /* on its own, as it is used only for call chains */
};

MUST_USE struct perch_error *lane_init(struct lane *lane);
/* Moves all that the lanes have counted to the frames and to machine->lane. */
void lanes_gather(struct machine *machine);
void lanes_release(struct machine *machine);

enum {
	BINDINGS = 64
};

/* What machine_bind() last gave a thread's sample. */
struct bound_thread {
	uint64_t ids; /* the pid and tid */
	uint64_t epoch;
	struct sample_origin origin;
};

struct machine {
	struct machine_options options;
	const struct recording *recording;
	struct deltas deltas;
	struct deferred deferred;
	struct scheduler scheduler;
	struct callchain_builder builder;
	struct resolved_buffer resolved;
	struct map gap_marks; /* see frameless_find() */
	struct map cgroup_paths;
	struct arena arena;
	uint32_t dso_count;
	struct preload preload;
	struct recorded_losses losses;
	uint64_t omissions[OMISSIONS];
	uint64_t snapshot_sets;
	/* By cpumode and tid. */
	struct bound_thread bindings[PERF_RECORD_MISC_CPUMODE_MASK + 1][BINDINGS];
	uint64_t binding_epoch;		       /* moves on whenever a thread may have changed */
	struct lane *lanes[POOL_MOST_WORKERS]; /* by worker, once used; the first is @lane */
	_Alignas(64) struct lane lane;
	struct resolver resolver;
};
