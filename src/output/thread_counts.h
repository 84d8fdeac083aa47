/* output/thread_counts.h: -T: each thread's counts, from the READ records of `record -s`. */
#pragma once

#include "base/notes.h"
#include "base/output.h"
#include "data/reader.h"

/* A zeroed one is empty. */
struct thread_counts {
	struct map threads; /* from pid and tid to a map from an event's index to its count */
	struct map events;  /* from each index that was met to its column's width */
	struct map sampled; /* the threads that ought to have counts */
};

/* Passes over records of other types. */
MUST_USE struct perch_error *thread_counts_add(struct thread_counts *counts,
					       const struct recording *recording,
					       const struct record *record);
/* A column for each event or, @as_list, a line for each thread and event. */
void thread_counts_print(struct output *out, struct thread_counts *counts,
			 const struct recording *recording, bool as_list);
/* Notes a thread that has a sample. */
MUST_USE struct perch_error *thread_counts_expect(struct thread_counts *counts, int32_t pid,
						  int32_t tid);
/* Tells of the counts that are missing. */
void thread_counts_warn(const struct thread_counts *counts, const struct recording *recording,
			const struct notes *notes);
void thread_counts_release(struct thread_counts *counts);
