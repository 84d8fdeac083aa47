/* cli/interface.h: the choice between the browser and text. */
#pragma once

#include "cli/report_options.h"
#include "tui/browser.h"

struct interface_args {
	enum {
		INTERFACE_UNSET,
		INTERFACE_TEXT,
		INTERFACE_BROWSER
	} asked;
	bool needs_text; /* another option of the command's has no place in the browser */
	bool wants_browser;
};

extern const struct option interface_options[]; /* --stdio, --tui */

/* Sets wants_browser, and asks of the report what the browser needs. Call it before planning. */
MUST_USE struct perch_error *interface_choose(struct interface_args *args,
					      struct invocation *invocation,
					      struct report_args *report);
/* Leaves *@screen NULL for text: with a note, if the browser was wanted and cannot start. */
MUST_USE struct perch_error *interface_open(const struct interface_args *args,
					    struct invocation *invocation, struct screen **screen);
