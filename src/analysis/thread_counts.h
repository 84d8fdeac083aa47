/* analysis/thread_counts.h: report -T: each thread's counts, from the READ records of record -s. */
#pragma once

#include "base/notes.h"
#include "machine/analysis.h"

/* Set the recording, and zero the rest. A thread's key has its pid above its tid. */
struct thread_counts {
	const struct recording *recording;
	struct map threads; /* from a thread to a map from an event's index to its count */
	struct map events;  /* the indexes that were met, in that order */
	struct map sampled; /* the threads that ought to have counts */
};

struct analysis thread_counts_analysis(struct thread_counts *counts);
/* Tells of the counts that are missing. */
void thread_counts_warn(const struct thread_counts *counts, const struct notes *notes);
void thread_counts_release(struct thread_counts *counts);
