/* profile/preload.h: opens objects' debug information on another thread, as records are read. */
#pragma once

#include "base/hash.h"
#include "base/work.h"
#include "profile/profile.h"

/* A zeroed one is idle. */
struct preload {
	size_t frames_seen;
	struct map objects_seen;
	VEC(struct frame) wanted; /* one of each object; the job's while it runs */
	struct job job;
};

/* Starts on the objects that @profile has met since the last call, unless that is still going on.
 */
MUST_USE struct perch_error *preload_more(struct preload *preload, const struct profile *profile);
/* Waits for the thread. */
void preload_release(struct preload *preload);
