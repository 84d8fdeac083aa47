#include "tui/state.h"

#include <stdarg.h>
#include <stdio.h>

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
	browser->has_settled_on_event |= top->report->histogram.table.entries.count > 0;
	return browser_update(browser, outline_build);
}
