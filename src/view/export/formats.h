/* view/export/formats.h: finished samples in the formats that other tools read. */
#pragma once

#include "base/output.h"
#include "view/export/samples.h"

MUST_USE struct perch_error *export_folded(struct output *out,
					   const struct export_samples *samples);
/* Not yet compressed. */
MUST_USE struct perch_error *export_pprof(struct output *out, const struct export_samples *samples);

/* These two need the order of the samples. */
MUST_USE struct perch_error *export_firefox(struct output *out,
					    const struct export_samples *samples);
MUST_USE struct perch_error *export_speedscope(struct output *out,
					       const struct export_samples *samples);
