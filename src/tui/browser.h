/* tui/browser.h: a report on the terminal, to explore with the keyboard. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/journal.h"
#include "output/report_text.h"
#include "tui/screen.h"

struct top;

struct browser_options {
	struct report *report; /* named, with a table or more, and by_thread */
	struct top *top;       /* that the report is of; or NULL */
	const char *path;      /* of the recording, unless it is live */
	struct report_style style;
	struct row_limits limits;
	struct journal *journal;	     /* which has the verdict */
	struct annotator_options annotating; /* but for the machine */
	/* If set, all that is shown is the annotation of this function. */
	struct dso *only_dso;
	const struct symbol *only_symbol;
};

/* Whether the browser can show a report as these options ask. Otherwise they call for text. */
bool browser_can_show(const struct report_options *options, const struct report_style *style);
/* Returns when the user leaves. Notes are held back from then on. */
MUST_USE struct perch_error *browser_run(struct screen *screen,
					 const struct browser_options *options);
