/* tui/keys.h: one table for each screen gives its keys, its help and its menu. */
#pragma once

#include "tui/state.h"

enum {
	IN_MENU = 1,
	ONLY_LIVE = 2,
	ONLY_SAVED = 4,
	IS_SLOW = 8 /* on a large profile */
};

/* One with no keys is only for the help. A table ends with {}. */
struct binding {
	const char *label;
	int keys[11];
	struct perch_error *(*run)(void *context, int key);
	const char *text;
	unsigned flags;
};

MUST_USE struct perch_error *bindings_run(struct browser *browser, const struct binding *bindings,
					  void *context, int key);
MUST_USE struct perch_error *bindings_show(struct browser *browser, const struct binding *bindings);
/* *@key is that of the choice, or PRESS_NOTHING. */
MUST_USE struct perch_error *bindings_offer(struct browser *browser, const struct binding *bindings,
					    int *key);
