/* tui/state.h: the inside of the browser, for this folder alone. */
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
	struct output cell;	   /* room for one figure */
};

/* browser.c */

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

/* actions.c */

MUST_USE struct perch_error *browser_act(struct browser *browser, int key);

/* table_screen.c */

void table_screen_draw(struct browser *browser);
/* Every line of the outline, at its full width. */
void table_screen_print(struct browser *browser, struct output *out);

/* verdict.c */

/* The last two lines of a screen: the verdict, and the message or else "KEY what\tKEY what...". */
void draw_footer(struct browser *browser, const char *hints);
/* Says so at once, before slow work. */
void show_busy(struct browser *browser);
void health_line_print(struct output *out, const char *text);
/* Shows a page with @text, and then all the notes and the profile's health. */
MUST_USE struct perch_error *health_screen_show(struct browser *browser, struct output *text);

/* dialogs.c */

struct menu_item {
	int key; /* that chooses it; or 0 */
	const char *text;
};

/* Over the table. *@chosen is where the cursor starts, and then the choice or -1. */
MUST_USE struct perch_error *dialog_menu(struct browser *browser, const char *title,
					 const struct menu_item *items, size_t count,
					 ptrdiff_t *chosen);
/* Edits @text on the last line. Calls changed(), unless it is NULL, after each edit. */
MUST_USE struct perch_error *dialog_prompt(struct browser *browser, const char *question,
					   char text[SEARCH_SIZE],
					   struct perch_error *(*changed)(struct browser *browser),
					   bool *is_accepted);
/* Shows the lines of @text, wrapped. Those that start with "# " are headings. */
MUST_USE struct perch_error *dialog_page(struct browser *browser, const char *title,
					 struct output *text);

/* thread_menu.c */

MUST_USE struct perch_error *thread_menu_run(struct browser *browser);

/* code_screen.c */

MUST_USE struct perch_error *code_screen_run(struct browser *browser, struct dso *dso,
					     const struct symbol *symbol);
