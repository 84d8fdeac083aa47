#include "tui/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/text.h"
#include "output/header.h"
#include "tui/code_screen.h"
#include "tui/dialogs.h"
#include "tui/health_page.h"
#include "tui/keys.h"
#include "tui/table_screen.h"
#include "tui/thread_menu.h"

enum {
	MOST_SAVED_FILES = 1000
};

#define ACTION(name) static struct perch_error *name(void *context, int key UNUSED)

ACTION(show_menu);
ACTION(show_help);

ACTION(quit)
{
	struct browser *browser = context;

	browser->is_done = true;
	return NULL;
}

ACTION(toggle_fold)
{
	struct browser *browser = context;
	const struct outline_line *line = browser_line(browser);

	if (line && line->fold != ' ')
		return outline_toggle(&browser->outline, browser->scroll.cursor, key == 'e');
	if (key == PRESS_ENTER)
		return show_menu(browser, key);
	if (!browser->outline.report->with_trees)
		browser_say(browser, "There are no call stacks to open; they take -g");
	return NULL;
}

ACTION(fold_all)
{
	struct browser *browser = context;

	browser->outline.is_all_open = key == 'E';
	TRY(browser_update(browser, outline_reset_folds));
	if (browser->outline.left_some_closed)
		browser_say(browser, "Rows past the limit of %d lines stay closed; e opens one",
			    MOST_OPENED_LINES);
	return NULL;
}

ACTION(annotate)
{
	struct browser *browser = context;
	const struct outline_line *line = browser_line(browser);
	const struct site *site = NULL;

	if (line)
		TRY(outline_site(&browser->outline, line, true, &site));
	if (site && site->frame->language)
		browser_say(browser,
			    "This function has no machine code; --sort srcline shows its lines");
	else if (site && site->frame->symbol && site->frame->dso && !site->frame->marks_cut)
		return code_screen_run(browser, site->frame->dso, site->frame->symbol);
	else
		browser_say(browser, "There is no named function on this line");
	return NULL;
}

ACTION(go_to_row)
{
	struct browser *browser = context;
	const struct outline_line *line = browser_line(browser);
	ptrdiff_t found = -1;

	if (line && line->step)
		TRY(outline_find_row(&browser->outline, line, &found));
	if (found >= 0)
		scroll_jump(&browser->scroll, found);
	else
		browser_say(browser, line && line->step ? "That function has no row in this table"
							: "Choose a caller or a callee first");
	return NULL;
}

static struct perch_error *show_matches(struct browser *browser)
{
	TRY(browser_update(browser, outline_list));
	table_screen_draw(browser);
	return NULL;
}

ACTION(search)
{
	struct browser *browser = context;
	bool is_accepted;

	browser->outline.search[0] = '\0';
	TRY(show_matches(browser));
	TRY(dialog_prompt(browser, "Search:", browser->outline.search, show_matches, &is_accepted));
	if (!is_accepted)
		browser->outline.search[0] = '\0';
	return browser_update(browser, outline_list);
}

static const char *kernel_name(const struct sites *sites)
{
	vec_for_each(site, &sites->all)
		if (site->frame->dso && site->frame->dso->key.kind == DSO_KERNEL)
			return zoom_dso_name(site->frame);
	return "[kernel.kallsyms]";
}

ACTION(zoom_to_dso)
{
	struct browser *browser = context;
	const struct outline_line *line = browser_line(browser);
	struct zoom *zoom = &browser->outline.zoom;
	const char *name = key == 'k' ? kernel_name(&browser->outline.report->sites) : NULL;
	const struct site *site = NULL;

	if (!name && line)
		TRY(outline_site(&browser->outline, line, false, &site));
	name = site ? zoom_dso_name(site->frame) : name;
	if (!name && !zoom->dso) {
		browser_say(browser, "This line is of no one object; sort by dso or sym");
		return NULL;
	}
	TRY(zoom_set_dso(zoom, zoom->dso && (key == 'd' || !name || text_equals(zoom->dso, name))
				       ? NULL
				       : name));
	return browser_update(browser, outline_build);
}

ACTION(choose_thread)
{
	return thread_menu_run(context);
}

ACTION(zoom_to_thread)
{
	struct browser *browser = context;
	const struct outline_line *line = browser_line(browser);
	struct outline *outline = &browser->outline;
	enum zoom_scope scope = ZOOM_ALL_THREADS;
	const struct task *task = NULL;

	if (!outline->zoom.scope && line) {
		struct report_line row = outline_row(outline, line);

		scope = zoom_scope_of_row(row.rows, row.row, &task);
	}
	if (!outline->zoom.scope && !scope)
		return thread_menu_run(browser);
	TRY(zoom_set_threads(&outline->zoom, scope, task));
	return browser_update(browser, outline_build);
}

ACTION(go_back)
{
	struct browser *browser = context;

	if (*browser->outline.search) {
		browser->outline.search[0] = '\0';
		return browser_update(browser, outline_list);
	}
	if (zoom_out(&browser->outline.zoom))
		return browser_update(browser, outline_build);
	browser_say(browser, "Nothing is zoomed; q quits");
	return NULL;
}

ACTION(toggle_relative)
{
	struct browser *browser = context;

	browser->outline.is_relative = !browser->outline.is_relative;
	browser_say(browser, "Shares are of %s",
		    browser->outline.is_relative ? "what zooms and filters leave" : "all samples");
	return browser_update(browser, outline_build);
}

ACTION(set_limit)
{
	struct browser *browser = context;
	char text[SEARCH_SIZE] = "";
	bool is_accepted;
	double limit = 0;

	TRY(dialog_prompt(browser, "Hide rows under this percentage:", text, NULL, &is_accepted));
	text[strcspn(text, "%")] = '\0';
	if (is_accepted && (!*text || (text_to_double(text, &limit) && limit >= 0 && limit <= 100)))
		browser->outline.style.percent_limit = limit;
	else if (is_accepted)
		browser_say(browser, "The limit is a number from 0 to 100, not '%s'", text);
	return browser_update(browser, outline_list);
}

ACTION(switch_event)
{
	struct browser *browser = context;
	struct outline *outline = &browser->outline;
	size_t count = outline->report->tables.count;

	if (count == 1)
		browser_say(browser, "There is no other event");
	browser->has_settled_on_event = true;
	outline->table = (outline->table + (key == PRESS_TAB ? 1 : count - 1)) % count;
	return browser_update(browser, outline_build);
}

ACTION(sort_by_event)
{
	struct browser *browser = context;
	size_t event = key - '0';

	if (event >= browser->outline.rows.options.event_count) {
		browser_say(browser, "This table has no event %zu; they count from 0", event);
		return NULL;
	}
	browser->outline.sort_event = event;
	browser_say(browser, "Sorted by %s", browser->outline.rows.options.events[event]->name);
	return browser_update(browser, outline_build);
}

ACTION(toggle_headings)
{
	struct browser *browser = context;

	browser->hides_headings = !browser->hides_headings;
	return NULL;
}

ACTION(show_health)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	return health_page_show(context, &text);
}

ACTION(show_header)
{
	struct browser *browser = context;
	AUTO(output_release) struct output header = output_to(OUTPUT_TO_MEMORY);
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	TRY(header_print(&header, browser->outline.report->recording, browser->options.path, true));
	output_char(&header, '\0');
	TRY(output_flush(&header));
	for (char *rest = header.data, *line; (line = text_next_line(&rest));)
		if (line[strspn(line, "#= ")])
			output_printf(&text, "%s\n", line + strspn(line, "# "));
	return dialog_page(browser, "Where and how this was recorded", &text);
}

ACTION(save_lines)
{
	struct browser *browser = context;
	AUTO(fd_release) int fd = -1;
	char path[32];

	errno = EEXIST;
	for (int i = 0; fd < 0 && errno == EEXIST && i < MOST_SAVED_FILES; i++) {
		snprintf(path, sizeof(path), "perf.hist.%d", i);
		fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	}
	if (fd < 0) {
		browser_say(browser, "Cannot create %s: %s", path, strerror(errno));
		return NULL;
	}
	AUTO(output_release) struct output out = output_to(fd);

	table_screen_print(browser, &out);
	AUTO(error_release) struct perch_error *failure = output_flush(&out);

	browser_say(browser, "%s: %s", path, failure ? failure->message : "saved");
	if (failure)
		unlink(path);
	return NULL;
}

ACTION(toggle_pause)
{
	struct browser *browser = context;

	return top_pause(browser->options.top, !browser->options.top->is_paused);
}

ACTION(toggle_history)
{
	struct browser *browser = context;

	browser->options.top->options.forgets = !browser->options.top->options.forgets;
	return NULL;
}

static const struct binding bindings[] = {
	{ "Arrows", .text = "move; also PgUp, PgDn, Space, Home and End" },
	{ "Enter +",
	  { PRESS_ENTER, '+' },
	  toggle_fold,
	  "open or close callees and callers",
	  IS_SLOW },
	{ "e", { 'e' }, toggle_fold, "open all the large branches of this line", IS_SLOW },
	{ "E C", { 'E', 'C' }, fold_all, "open all, close all", IS_SLOW },
	{ "a", { 'a' }, annotate, "annotate this function", IN_MENU },
	{ "g", { 'g' }, go_to_row, "go to the row of this caller or callee", IN_MENU },
	{ "/", { '/' }, search, "search the names as you type", IN_MENU },
	{ "d", { 'd' }, zoom_to_dso, "zoom to this object, or out", IN_MENU | IS_SLOW },
	{ "k", { 'k' }, zoom_to_dso, "zoom to the kernel, or out", IN_MENU | IS_SLOW },
	{ "t",
	  { 't' },
	  zoom_to_thread,
	  "zoom to this command or thread, or out",
	  IN_MENU | IS_SLOW },
	{ "T", { 'T' }, choose_thread, "choose a thread from a list", IN_MENU },
	{ "Esc", { PRESS_ESCAPE }, go_back, "undo the search, or the last zoom", IS_SLOW },
	{ "F", { 'F' }, toggle_relative, "shares of all, or of what is zoomed", IN_MENU | IS_SLOW },
	{ "Tab",
	  { PRESS_TAB, PRESS_BACK_TAB },
	  switch_event,
	  "next event; with Shift, the one before",
	  IS_SLOW },
	{ "v", { 'v' }, show_health, "what is lost, cut or unnamed, and why", IN_MENU },
	{ "f", { 'f' }, toggle_pause, "pause, or go on", IN_MENU | ONLY_LIVE },
	{ "z",
	  { 'z' },
	  toggle_history,
	  "forget old samples at once, or let them fade",
	  IN_MENU | ONLY_LIVE },
	{ "i", { 'i' }, show_header, "where and how this was recorded", IN_MENU | ONLY_SAVED },
	{ "L", { 'L' }, set_limit, "hide the rows under a percentage", IN_MENU },
	{ "0-9",
	  { '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' },
	  sort_by_event,
	  "sort by that event of a group",
	  IS_SLOW },
	{ "H", { 'H' }, toggle_headings, "hide or show the headings" },
	{ "P", { 'P' }, save_lines, "save these lines to perf.hist.N", IN_MENU },
	{ "m", { 'm' }, show_menu, "menu" },
	{ "? h F1", { '?', 'h', PRESS_HELP }, show_help, "this help" },
	{ "q", { 'q' }, quit, "quit; so does Ctrl-C" },
	{},
};

ACTION(show_help)
{
	return bindings_show(context, bindings);
}

ACTION(show_menu)
{
	struct browser *browser = context;

	TRY(bindings_offer(browser, bindings, &key));
	table_screen_draw(browser);
	return browser_act(browser, key);
}

struct perch_error *browser_act(struct browser *browser, int key)
{
	return bindings_run(browser, bindings, browser, key);
}
