/* data/file_header.h: reading the start of a recording and, of a file, what its header points to.
 */
#pragma once

#include "base/notes.h"
#include "data/byte_stream.h"
#include "data/recording.h"

/* Fills in @recording, and selects the records in @source. Warns of a file that is incomplete. */
MUST_USE struct perch_error *file_header_read(struct byte_stream *input, const struct notes *notes,
					      struct recording *recording);
