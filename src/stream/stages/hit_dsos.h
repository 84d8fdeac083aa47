/* stream/stages/hit_dsos.h: finds the binaries that a recording's samples hit. Zeroed is closed. */
#pragma once

#include "machine/machine.h"

struct binaries {
	struct symbols *symbols;
	struct profile *profile;
	bool counts_mappings; /* being mapped as code is as good as a hit */
	size_t frames_seen;
	struct map found_numbers;
	VEC(struct object *) found; /* in the order of their first hit */
};

MUST_USE struct perch_error *binaries_open(struct binaries *binaries,
					   const struct recording *recording, bool counts_mappings);
/* Records come in time order. NULL is the end. */
MUST_USE struct perch_error *binaries_feed(struct binaries *binaries, const struct item *item);
void binaries_release(struct binaries *binaries);
