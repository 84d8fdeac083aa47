/* tui/browser.h: a report on the terminal, to explore with the keyboard. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/journal.h"
#include "output/report_text.h"
#include "tui/screen.h"

struct top;

struct browser_options {
	struct report *report; /* after report_name(); needs a table, and by_thread */
	struct top *top;       /* of a live report; or NULL */
	const char *path;      /* of the recording, unless it is live */
	struct report_style style;
	struct row_limits limits;
	struct journal *journal;	     /* the notes, for the profile's health */
	struct annotator_options annotating; /* the browser sets its arch_name */
	/* If set, all that is shown is the annotation of this function. */
	struct dso *only_dso;
	const struct symbol *only_symbol;
};

/* Whether the browser can show a report as these options ask. Otherwise they call for text. */
bool browser_can_show(const struct report_options *options, const struct report_style *style);
/* Returns when the user leaves. From its start, notes stay in the journal, off the screen. */
MUST_USE struct perch_error *browser_run(struct screen *screen,
					 const struct browser_options *options);
