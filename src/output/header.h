/* output/header.h: --header: the machine and the run that a recording describes. */
#pragma once

#include "base/output.h"
#include "data/recording.h"

/* With @in_full, also the topology and the other sections that -I shows. */
MUST_USE struct perch_error *header_print(struct output *out, const struct recording *recording,
					  const char *path, bool in_full);
