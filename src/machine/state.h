/* machine/state.h: the inside of a machine, for this folder alone. */
#pragma once

#include "machine/callchain_builder.h"
#include "machine/deferred.h"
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

/* The batch that is being resolved, with room for its call chains. */
struct resolved_buffer {
	struct resolved_sample samples[BATCH_LIMIT];
	struct callchain callchains[BATCH_LIMIT];
	size_t count;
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
	uint64_t sample_count;
	uint64_t period_sum; /* of all events, so no total can overflow unless this does */
	bool periods_overflow;
	uint32_t dso_count;
	struct preload preload;
	struct recorded_losses losses;
	VEC(struct event_periods) periods; /* by the index of the event */
	uint64_t omissions[OMISSIONS];
	struct resolver resolver;
};
