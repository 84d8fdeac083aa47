/* machine/state.h: the inside of a profile, for this folder alone. */
#pragma once

#include "machine/deferred.h"
#include "machine/folds.h"
#include "machine/machine.h"
#include "machine/placeholder.h"
#include "machine/preload.h"
#include "machine/user_stack.h"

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

struct machine {
	struct machine_options options;
	const struct recording *recording;
	struct deltas deltas;
	struct deferred deferred;
	struct unwinder unwinder;
	struct callchain callchain;
	struct cuts cuts;
	struct folds folds;
	struct map gap_marks; /* see frameless_find() */
	struct map cgroup_paths;
	struct arena arena;
	uint64_t sample_count, callchain_count, callerless_count;
	uint64_t period_sum; /* of all events, so no total can overflow unless this does */
	bool periods_overflow;
	struct preload preload;
	struct recorded_losses losses;
	VEC(struct event_periods) periods; /* by the index of the event */
	uint64_t omissions[OMISSIONS];
	bool has_runnable_frame;
	frame_id runnable_frame;
	struct resolver resolver;
};
