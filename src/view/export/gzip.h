/* view/export/gzip.h: compresses a finished export. */
#pragma once

#include "base/output.h"

/* Writes what @plain, which is in memory, holds to @out as a gzip file. */
MUST_USE struct perch_error *export_gzip(struct output *out, struct output *plain);
