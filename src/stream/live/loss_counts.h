/* stream/live/loss_counts.h: counts lost records, throttlings and the target's live threads. */
#pragma once

#include "capture/rings.h"
#include "stream/live/live_record.h"

struct lost_records {
	uint64_t samples;
	uint64_t task_records; /* of tasks and maps: samples may then be misnamed */
	bool is_exact;	       /* before Linux 6.0 the kernel does not tell of the last ones */
	uint64_t throttlings;
};

/* A zeroed one is closed. */
struct loss_counts {
	/* The owner sets locator and follows_children. */
	struct locator locator;
	bool follows_children;
	struct lost_records announced; /* by LOST and THROTTLE records */
	uint64_t dropped_by_pmu;       /* by the kernel's LOST_SAMPLES records */
	uint64_t new_threads;	       /* and processes */
	struct map threads_of_pid;     /* FORK records less EXIT records, where that is not 0 */
	struct map counted_of_id;      /* the sum of each counter's READ records */
	struct map lost_of_id;	       /* by counter id: the losses already put in records */
	struct lost_records counted;   /* by the counters themselves */
	bool lacks_thread_counts;      /* some that -s asked for */
	const char *evicted; /* the name of a pinned event that found no free counter; or NULL */
	struct bytes edited;
};

enum sampling_state {
	SAMPLING_MIDWAY,
	SAMPLING_STOPPED, /* for good, while some threads run on */
	SAMPLING_ALL_ENDED,
};

void loss_counts_release(struct loss_counts *counts);
/*
 * For each ring's records. May point @records at a copy, without the losses that loss_counts_read()
 * has already put in records.
 */
MUST_USE struct perch_error *loss_counts_see(struct loss_counts *counts, enum ring_kind kind,
					     struct span *records);
/* Adds the processes that have started and not ended. */
MUST_USE struct perch_error *loss_counts_list_children(const struct loss_counts *counts,
						       id_list *pids);

/*
 * Reads the counters, and adds to @out a LOST_SAMPLES record for each that has lost more. At the
 * end, for -s, it adds the READ records that the kernel leaves out, if their counts can be known.
 */
MUST_USE struct perch_error *loss_counts_read(struct loss_counts *counts,
					      const struct counters *counters,
					      const struct event_list *list,
					      const struct target *target,
					      enum sampling_state state, struct bytes *out);
struct lost_records loss_counts_total(const struct loss_counts *counts);
