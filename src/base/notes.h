/*
 * base/notes.h: warnings and progress messages. The library never prints, so it passes them to a
 * callback.
 */
#pragma once

#include "base/macros.h"

enum note_level {
	NOTE_WARNING, /* the result is incomplete or means something else: shown even with -q */
	NOTE_INFO,    /* worth knowing: hidden by -q */
	NOTE_DETAIL,  /* -v */
	NOTE_DEBUG,   /* -vv */
};

struct notes {
	enum note_level verbosity; /* the most detailed level that is shown */
	/* Called from any thread, with one line that has no newline. */
	void (*show)(void *context, enum note_level level, const char *text);
	void *context;
};

/* @notes may be NULL, for silence. */
static inline bool notes_want(const struct notes *notes, enum note_level level)
{
	return notes && level <= notes->verbosity;
}

PRINTF(3, 4) void note(const struct notes *notes, enum note_level level, const char *format, ...);
