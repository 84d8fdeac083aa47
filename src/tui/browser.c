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
	struct top *top = browser->options.top;
	int key = screen_wait(browser->screen, top ? top_rest(top) : -1);

	if (top)
		top_resume(top);
	if (key != PRESS_NOTHING)
		browser->message[0] = '\0';
	browser->is_done |= key == PRESS_QUIT;
	return key;
}

struct perch_error *browser_wait(struct browser *browser, int *key)
{
	struct top *top = browser->options.top;

	*key = browser_key(browser);
	return top ? top_tick(top, false, &(bool){ false }) : NULL;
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
	struct top *top = browser->options.top;

	*has_refreshed = false;
	if (!top || browser->is_done)
		return NULL;
	TRY(top_tick(top, !needs_names || top_keeps_names(top), has_refreshed));
	if (!*has_refreshed)
		return NULL;
	browser->outline.report = top->report;
	if (!browser->has_settled_on_event)
		browser->outline.table = report_main_table(top->report);
	browser->has_settled_on_event |= top->report->histogram.entries.count > 0;
	return browser_update(browser, outline_build);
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
			     .most_rows = options->limits.most_rows,
			     .least_samples = options->limits.least_samples,
			     .is_relative = options->report->options.is_relative,
			     .sort_event = options->report->options.sort_event },
		.cell = output_to(OUTPUT_TO_MEMORY),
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
		TRY(output_flush(&browser.cell));
		int key = browser_key(&browser);

		if (!scroll_move(&browser.scroll, browser.outline.lines.count, key))
			TRY(browser_act(&browser, key));
		/* Only now, as the key was meant for the lines that the user saw. */
		TRY(browser_tick(&browser, false, &(bool){ false }));
	}
	return NULL;
}
