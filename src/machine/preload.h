/* machine/preload.h: names and locates frames on other threads, as records are read. */
#pragma once

#include "base/pool.h"
#include "machine/frames.h"

/* A zeroed one is idle. */
struct preload {
	size_t first;	      /* the id of the first copy */
	struct frames copies; /* the job's while it runs; zeroed if not in a file */
	struct job job;
};

/* Starts on the frames that are new since the last start, unless that is still going on. */
MUST_USE struct perch_error *preload_more(struct preload *preload, struct frames *frames);
/* Waits for those that were started. The rest are left to frames_look_up(). */
MUST_USE struct perch_error *preload_finish(struct preload *preload, struct frames *frames);
void preload_release(struct preload *preload);
