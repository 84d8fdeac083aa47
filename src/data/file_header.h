/* data/file_header.h: reads perf.data's header and, for a file, its attrs and feature sections. */
#pragma once

#include "base/notes.h"
#include "data/byte_stream.h"
#include "data/recording.h"

/* Fills in @recording, and points @input at the records. Warns if the file is incomplete. */
MUST_USE struct perch_error *file_header_read(struct byte_stream *input, const struct notes *notes,
					      struct recording *recording);
