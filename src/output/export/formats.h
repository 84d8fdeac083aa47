/* output/export/formats.h: finished samples in the formats that other tools read. */
#pragma once

#include "analysis/export/samples.h"
#include "base/output.h"

typedef MUST_USE struct perch_error *export_writer(struct output *out,
						   const struct export_samples *samples);

export_writer export_folded;
export_writer export_pprof; /* not yet compressed */
/* These two need each sample, in order, and not only the totals. */
export_writer export_firefox, export_speedscope;

/* Compresses on another thread what @write writes, as it comes. */
MUST_USE struct perch_error *export_gzipped(struct output *out, export_writer *write,
					    const struct export_samples *samples);
