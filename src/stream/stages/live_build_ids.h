/* stream/stages/live_build_ids.h: the build id of each dso that a live recording maps. */
#pragma once

#include "abi/record.h"
#include "base/hash.h"

/* A zeroed set is empty. */
struct live_build_ids {
	struct map seen;
	struct bytes entries; /* a BUILD_ID section, or a run of HEADER_BUILD_ID records */
};

/* Takes an MMAP or MMAP2 record. A new dso adds an entry, if it has a build id. */
MUST_USE struct perch_error *live_build_ids_add(struct live_build_ids *ids,
						const struct record *record);
void live_build_ids_release(struct live_build_ids *ids);
