/* stream/stages/live_build_ids.h: the build id of each dso that a live recording maps. */
#pragma once

#include "stream/live/sink.h"

/* A zeroed set is empty. */
struct dsos {
	struct map seen;
	struct bytes entries; /* a BUILD_ID section, or a run of HEADER_BUILD_ID records */
};

/* Takes an MMAP or MMAP2 record. A new dso adds an entry, if it has a build id. */
MUST_USE struct perch_error *dsos_add(struct dsos *dsos, const struct record *record);
void dsos_release(struct dsos *dsos);
