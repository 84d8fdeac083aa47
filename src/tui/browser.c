#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "tui/state.h"

enum {
	FIRST_REFRESH_MS = 500
};

bool browser_can_show(const struct report_options *options, const struct report_style *style)
{
	return !style->separator && options->graph.style != GRAPH_FLAT &&
	       options->graph.style != GRAPH_FOLDED;
}

int browser_key(struct browser *browser)
{
	struct live *live = browser->options.live;
	int key = screen_wait(browser->screen, live ? live_rest(live) : -1);

	if (live)
		live_resume(live);
	if (key != PRESS_NOTHING)
		browser->message[0] = '\0';
	browser->is_done |= key == PRESS_QUIT;
	return key;
}

struct perch_error *browser_wait(struct browser *browser, int *key)
{
	struct live *live = browser->options.live;

	*key = browser_key(browser);
	return live ? live_tick(live, false, &(bool){ false }) : NULL;
}

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(browser->message, sizeof(browser->message), format, arguments);
	va_end(arguments);
}

const struct outline_line *browser_line(const struct browser *browser)
{
	const outline_lines *lines = &browser->outline.lines;

	return browser->scroll.cursor < lines->count ? &lines->items[browser->scroll.cursor] : NULL;
}

static bool move_to(struct browser *browser, uint64_t id)
{
	struct scroll *scroll = &browser->scroll;
	size_t on_screen = scroll->cursor - MIN(scroll->top, scroll->cursor);

	for (size_t i = 0; i < browser->outline.lines.count; i++) {
		if (browser->outline.lines.items[i].id != id)
			continue;
		scroll->cursor = i;
		if (scroll->top)
			scroll->top = i - MIN(i, on_screen);
		return true;
	}
	return false;
}

struct perch_error *browser_update(struct browser *browser,
				   struct perch_error *(*update)(struct outline *outline))
{
	const struct outline_line *line = browser_line(browser), *row = line;

	while (row && row->kind != LINE_ROW)
		row--;
	/* At the very top, it stays with whatever is hottest. */
	bool follows = line && (browser->scroll.cursor || line->fold == '-');
	uint64_t line_id = follows ? line->id : 0, row_id = follows ? row->id : 0;

	TRY(update(&browser->outline));
	if (!follows || !(move_to(browser, line_id) || move_to(browser, row_id)))
		browser->scroll.cursor = 0;
	return NULL;
}

static void browser_release(struct browser *browser)
{
	outline_release(&browser->outline);
	output_release(&browser->cell);
}

struct perch_error *browser_tick(struct browser *browser, bool needs_names, bool *has_refreshed)
{
	struct live *live = browser->options.live;

	*has_refreshed = false;
	if (!live || browser->is_done)
		return NULL;
	TRY(live_tick(live, !needs_names || live_keeps_names(live), has_refreshed));
	if (!*has_refreshed)
		return NULL;
	browser->outline.report = live->report;
	if (!browser->has_settled_on_event)
		browser->outline.table = report_main_table(live->report);
	browser->has_settled_on_event |= live->report->ledger.cells.count > 0;
	return browser_update(browser, outline_build);
}

struct perch_error *browser_run(struct screen *screen, const struct browser_options *options)
{
	AUTO(browser_release)
	struct browser browser = {
		screen,
		*options,
		{ options->report, report_main_table(options->report), .style = options->style,
		  .most_rows = options->limits.most_rows,
		  .least_samples = options->limits.least_samples,
		  .is_relative = options->report->options.is_relative,
		  .sort_event = options->report->options.sort_event },
		.cell = output_to(OUTPUT_TO_MEMORY),
	};

	journal_hold(options->journal);
	browser.outline.style.in_colour = false; /* the pen does that */
	if (options->live)
		options->live->due_ns =
			MIN(options->live->due_ns,
			    clock_ns(CLOCK_MONOTONIC) + FIRST_REFRESH_MS * NS_PER_MS);
	TRY(outline_build(&browser.outline));
	if (options->only_symbol)
		return code_screen_run(&browser, options->only_object, options->only_symbol);
	while (!browser.is_done) {
		table_screen_draw(&browser);
		TRY(output_flush(&browser.cell));
		int key = browser_key(&browser);

		if (!scroll_move(&browser.scroll, browser.outline.lines.count, key))
			TRY(browser_act(&browser, key));
		/* Only now, as the key was meant for the lines that the user saw. */
		TRY(browser_tick(&browser, false, &(bool){ false }));
	}
	return NULL;
}
