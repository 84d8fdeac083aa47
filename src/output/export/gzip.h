/* output/export/gzip.h: compresses an export on another thread, as it is written. */
#pragma once

#include "output/export/formats.h"

MUST_USE struct perch_error *export_gzipped(struct output *out, export_writer *write,
					    const struct export_samples *samples);
