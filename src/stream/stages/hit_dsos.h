/* stream/stages/hit_dsos.h: finds the binaries that a recording's samples hit. Zeroed is closed. */
#pragma once

#include "machine/machine.h"

struct hit_dsos {
	struct symbols *symbols;
	struct machine *machine;
	bool counts_mappings; /* being mapped as code is as good as a hit */
	size_t frames_seen;
	struct map found_numbers;
	VEC(struct dso *) found; /* in the order of their first hit */
};

MUST_USE struct perch_error *hit_dsos_open(struct hit_dsos *binaries,
					   const struct recording *recording, bool counts_mappings);
/* Records come in time order. NULL is the end. */
MUST_USE struct perch_error *hit_dsos_feed(struct hit_dsos *binaries, const struct record *record);
void hit_dsos_release(struct hit_dsos *binaries);
