/* stream/stages/hit_dsos.h: finds the dsos that samples hit, with a machine of its own. */
#pragma once

#include "stream/stream.h"

/* A zeroed one is closed. */
struct hit_dsos {
	struct machine *machine;
	bool counts_mappings; /* being mapped as code is as good as a hit */
	size_t frames_seen;
	struct map found_numbers;
	VEC(struct dso *) found; /* in the order of their first hit */
};

MUST_USE struct perch_error *hit_dsos_open(struct hit_dsos *hit, const struct recording *recording,
					   bool counts_mappings);
/* Records come in time order. NULL is the end. */
MUST_USE struct perch_error *hit_dsos_feed(struct hit_dsos *hit, const struct record *record);
void hit_dsos_release(struct hit_dsos *hit);

/* Feeds its context, an open struct hit_dsos, and passes nothing on. */
extern const struct stage_type hit_dsos_stage;
