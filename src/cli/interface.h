/* cli/interface.h: the choice between the terminal browser (--tui) and text (--stdio). */
#pragma once

#include "cli/report_options.h"
#include "tui/browser.h"

struct interface_args {
	enum {
		INTERFACE_UNSET,
		INTERFACE_TEXT,
		INTERFACE_BROWSER
	} asked;
	/* Set by the command if it was given an option that the browser cannot show. */
	bool needs_text;
	bool wants_browser;
};

extern const struct option interface_options[]; /* --stdio, --tui */

/*
 * Sets wants_browser, and makes @report collect what the browser needs. Call it before the report
 * is planned.
 */
MUST_USE struct perch_error *interface_choose(struct interface_args *args,
					      struct invocation *invocation,
					      struct report_args *report);
/* Leaves *@screen NULL if text is to be printed, with a note if the browser failed to start. */
MUST_USE struct perch_error *interface_open(const struct interface_args *args,
					    struct invocation *invocation, struct screen **screen);
