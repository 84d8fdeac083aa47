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
	bool has_settled_on_event; /* a live one chooses again until samples come, or Tab */
	char message[512];	   /* in place of the hints, until the next key */
	struct output scratch;	   /* room for one figure */
};

/* screen_wait(), while a live report gathers samples. Call browser_tick() after acting on it. */
int browser_key(struct browser *browser);
/* Takes a live report's refresh if one is due and, with @needs_names, keeps its symbols. */
MUST_USE struct perch_error *browser_tick(struct browser *browser, bool needs_names,
					  bool *has_refreshed);
/* Both, for a dialog: the report holds still. */
MUST_USE struct perch_error *browser_wait(struct browser *browser, int *key);
PRINTF(2, 3) void browser_say(struct browser *browser, const char *format, ...);
/* NULL if there are no lines. */
const struct outline_line *browser_line(const struct browser *browser);
/* Calls update(), and then puts the cursor on the line that it was on, if that is still there. */
MUST_USE struct perch_error *browser_update(struct browser *browser,
					    struct perch_error *(*update)(struct outline *outline));
