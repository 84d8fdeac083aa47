/* stream/stages/live_build_ids.h: the build id of each object that a live recording maps. */
#pragma once

#include "stream/live/sink.h"

/* A zeroed set is empty. */
struct objects {
	struct map seen;
	struct bytes entries; /* a BUILD_ID section, or a run of HEADER_BUILD_ID records */
};

/* Takes an MMAP or MMAP2 record. A new object adds an entry, if it has a build id. */
MUST_USE struct perch_error *objects_add(struct objects *objects, const struct record *record);
void objects_release(struct objects *objects);
