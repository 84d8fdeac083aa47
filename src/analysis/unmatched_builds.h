/* analysis/unmatched_builds.h: what a comparison says of stripped code in two builds. */
#pragma once

#include "base/notes.h"

static inline void note_unmatched_builds(const struct notes *notes, const char *binary)
{
	note(notes, NOTE_WARNING,
	     "'%s' is not known to be one build throughout, so its functions that have no name "
	     "cannot be matched, and are shown as one; keep the symbols of each build",
	     binary);
}
