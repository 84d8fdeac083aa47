#include "tui/browser.h"

#include "base/clock.h"
#include "tui/actions.h"
#include "tui/code_screen.h"
#include "tui/table_screen.h"

enum {
	FIRST_REFRESH_MS = 500
};

bool browser_can_show(const struct report_options *options, const struct report_style *style)
{
	return !style->separator && options->graph.style != GRAPH_FLAT &&
	       options->graph.style != GRAPH_FOLDED;
}

static void browser_release(struct browser *browser)
{
	outline_release(&browser->outline);
	output_release(&browser->scratch);
}

struct perch_error *browser_run(struct screen *screen, const struct browser_options *options)
{
	AUTO(browser_release)
	struct browser browser = {
		.screen = screen,
		.options = *options,
		.outline = { .report = options->report,
			     .table = report_main_table(options->report),
			     .style = options->style,
			     .limits = options->limits,
			     .is_relative = options->report->options.is_relative,
			     .sort_event = options->report->options.sort_event },
		.scratch = output_to(OUTPUT_TO_MEMORY),
	};

	journal_hold(options->journal);
	browser.outline.style.in_colour = false; /* the pen does that */
	if (options->top)
		options->top->due_ns =
			MIN(options->top->due_ns,
			    clock_ns(CLOCK_MONOTONIC) + FIRST_REFRESH_MS * NS_PER_MS);
	TRY(outline_build(&browser.outline));
	if (options->only_symbol)
		return code_screen_run(&browser, options->only_dso, options->only_symbol);
	while (!browser.is_done) {
		table_screen_draw(&browser);
		TRY(output_flush(&browser.scratch));
		int key = browser_key(&browser);

		if (!scroll_move(&browser.scroll, browser.outline.lines.count, key))
			TRY(browser_act(&browser, key));
		/* Only now, as the key was meant for the lines that the user saw. */
		TRY(browser_tick(&browser, false, &(bool){ false }));
	}
	return NULL;
}
