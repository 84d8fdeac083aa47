/* tui/dialogs.h: menus, prompts and pages of text. Each returns when the user closes it. */
#pragma once

#include "tui/state.h"

struct menu_item {
	int key; /* that chooses it; or 0 */
	const char *text;
};

/* Drawn over the table. *@chosen is where the cursor starts, and then the choice or -1. */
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
