/* stream/live/loss_counts.h: what a session learns from its own records: losses, and who is there. */
#pragma once

#include "capture/rings.h"
#include "stream/live/sink.h"

struct losses {
	uint64_t samples;
	uint64_t task_records; /* of tasks and maps: samples may then be misnamed */
	bool is_exact;	       /* before Linux 6.0 the kernel does not tell of the last ones */
	uint64_t throttlings;
};

/* A zeroed one is closed. */
struct tally {
	struct locator locator;
	bool follows_children;
	struct losses announced;   /* by LOST and THROTTLE records */
	uint64_t dropped_by_pmu;   /* by the kernel's LOST_SAMPLES records */
	uint64_t new_threads;	   /* and processes */
	struct map threads_of_pid; /* FORK records less EXIT records, where that is not 0 */
	struct map counted_of_id;  /* the sum of each counter's READ records */
	struct map lost_of_id;	   /* how many of its losses have been put in records */
	struct losses counted;	   /* by the counters themselves */
	bool lacks_thread_counts;  /* some that -s asked for */
	const char *evicted; /* the name of a pinned event that found no free counter; or NULL */
	struct bytes edited;
};

enum tally_moment {
	TALLY_MIDWAY,
	TALLY_STOPPED, /* for good, while some threads run on */
	TALLY_ALL_ENDED,
};

MUST_USE struct perch_error *tally_open(struct tally *tally, const struct recording *recording,
					bool follows_children);
void tally_release(struct tally *tally);
/* May point @records at a copy, less the losses that tally_counters() has told of already. */
MUST_USE struct perch_error *tally_records(struct tally *tally, enum ring_kind kind,
					   struct span *records);
/* Adds the processes that have started and not ended. */
MUST_USE struct perch_error *tally_list_children(const struct tally *tally, id_list *pids);

/*
 * Reads the counters, and adds to @out a LOST_SAMPLES record for each that has lost more. At the
 * end, it adds READ records for the threads that the kernel gives none for, if their share is
 * known.
 */
MUST_USE struct perch_error *tally_counters(struct tally *tally, const struct counters *counters,
					    const struct event_list *list,
					    const struct target *target, enum tally_moment moment,
					    struct bytes *out);
struct losses tally_losses(const struct tally *tally);
