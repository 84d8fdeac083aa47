/* tracefmt/pack.h: builds a TRACING_DATA section from tracefs. tracefmt/tracing.h reads one. */
#pragma once

#include "base/bytes.h"
#include "base/notes.h"

/*
 * Appends the section for @count tracepoints, each named SYSTEM:NAME. @names may have repeats, and
 * is reordered. @tracefs is the mount point.
 */
MUST_USE struct perch_error *tracing_pack(const char *tracefs, const char **names, size_t count,
					  const struct notes *notes, struct bytes *out);
