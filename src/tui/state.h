/* tui/state.h: what all the browser's screens share: its state, and waiting for a key. */
#pragma once

#include "analysis/top.h"
#include "tui/browser.h"
#include "tui/outline.h"
#include "tui/pen.h"
#include "tui/scroll.h"

struct browser {
	struct screen *screen;
	struct browser_options options;
	struct outline outline;
	struct scroll scroll;
	bool hides_headings, is_done;
	bool has_settled_on_event; /* top chooses the event again until samples come, or Tab */
	char message[512];	   /* in place of the hints, until the next key */
	struct output scratch;	   /* for the text of one figure or location */
};

/* Waits for a key, while a live report gathers samples. Act on it, then call browser_tick(). */
int browser_key(struct browser *browser);
/* Refreshes a live report if that is due. With @needs_names, only if its symbols stay valid. */
MUST_USE struct perch_error *browser_tick(struct browser *browser, bool needs_names,
					  bool *has_refreshed);
/* Waits for a key in a dialog. Sampling goes on, but the report is not refreshed. */
MUST_USE struct perch_error *browser_wait(struct browser *browser, int *key);
/* Shows a message in the footer until the next key. */
PRINTF(2, 3) void browser_say(struct browser *browser, const char *format, ...);
/* The line at the cursor; NULL if there are no lines. */
const struct outline_line *browser_line(const struct browser *browser);
/* Calls update(), and then puts the cursor on the line that it was on, if that is still there. */
MUST_USE struct perch_error *browser_update(struct browser *browser,
					    struct perch_error *(*update)(struct outline *outline));
