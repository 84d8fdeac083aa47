/* perch/counters.h: counts events around a piece of the calling thread's own code. */
#ifndef PERCH_COUNTERS_H
#define PERCH_COUNTERS_H

#include <perch/error.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perch_counters; /* one thread at a time */

/* Count the threads and processes that it starts from now on, too. */
#define PERCH_COUNTERS_INHERIT 1U

struct perch_counters_opts { /* zero means the default */
	uint64_t size;	     /* sizeof this struct */
	perch_warning_fn *on_warning;
	void *warning_context;
	uint64_t flags; /* PERCH_COUNTERS_* */
};

/* Both ends were read with rdpmc or mrs, and no system call. */
#define PERCH_COUNT_DIRECT 1U

struct perch_count { /* the library's own; it may grow at the end */
	uint64_t size;
	const char *name;
	uint64_t value;	    /* as counted, never scaled; nanoseconds for the clocks */
	uint64_t missed_ns; /* how long the thread ran while the event had no hardware counter */
	uint64_t flags;	    /* PERCH_COUNT_* */
};

/*
 * Opens @events, written as for `perch stat -e`, on the calling thread, and begins. @opts may be
 * NULL. On success only, sets *@counters.
 */
PERCH_MUST_USE struct perch_error *perch_counters_open(const char *events,
						       const struct perch_counters_opts *opts,
						       struct perch_counters **counters);
/* @counters may be NULL. */
void perch_counters_close(struct perch_counters *counters);

/* Marks where counting starts from. */
PERCH_MUST_USE struct perch_error *perch_counters_begin(struct perch_counters *counters);
/* Sets each count to what has happened since the last begin. It may be called again. */
PERCH_MUST_USE struct perch_error *perch_counters_end(struct perch_counters *counters);
/* In the order of the events; NULL after the last. The pointer lasts until the close. */
const struct perch_count *perch_counters_get(const struct perch_counters *counters, size_t index);

#ifdef __cplusplus
}
#endif
#endif
