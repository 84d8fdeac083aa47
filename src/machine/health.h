/* machine/health.h: what is missing from a profile, why, and what to do about it. */
#pragma once

#include "machine/machine.h"
#include "machine/placeholder.h"

enum ailment {
	AILMENT_LOST,	   /* of the samples that were taken */
	AILMENT_UNSAMPLED, /* of the periods of the event that has the largest share of it */
	AILMENT_CUT,	   /* of the call chains */
	AILMENT_UNNAMED,   /* of the frames that were looked up, each as often as it was sampled */
	AILMENT_UNLOCATED, /* likewise, of the named ones in files whose lines were looked up */
	AILMENTS
};

struct health_cause {
	const char *subject; /* the dso that it is about, or NULL */
	const char *text;    /* the cause, and after a semicolon the remedy */
	uint64_t count;
	uint64_t ordinary; /* how many of those a healthy profile has too */
};

struct health_finding {
	uint64_t count, out_of;
	VEC(struct health_cause) causes; /* the largest first */
};

/* A zeroed one is empty. */
struct health {
	bool is_live; /* then there is no recording */
	enum recording_state recording;
	uint64_t samples, throttles;
	struct health_finding findings[AILMENTS];
	struct health_finding omissions; /* see enum omission; of unknown size: out_of is 0 */
};

MUST_USE struct perch_error *health_examine(struct machine *machine, struct health *health);
void health_release(struct health *health);
/* Once the frames are named: warns of no samples, and of each finding that is serious. */
void health_warn(struct machine *machine);
/* How many samples the kernel dropped. */
uint64_t health_lost_samples(const struct machine *machine);

/* The cause and remedy for the chains whose root is @mark, a "[cut: CAUSE]" frame. */
const char *health_explain_mark(const struct machine *machine, frame_id mark);
/* The same for samples that lack callers; NULL if they are too few to count as cut. */
const char *health_explain_callerless(const struct machine *machine);
/* For a live machine whose events have a BPF program. The frames must have been named. */
void health_warn_of_hook(struct machine *machine);
