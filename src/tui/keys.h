/* tui/keys.h: key bindings. One table for each screen gives its keys, its help and its menu. */
#pragma once

#include "tui/state.h"

enum {
	IN_MENU = 1,
	ONLY_LIVE = 2,	/* top */
	ONLY_SAVED = 4, /* a recording */
	IS_SLOW = 8	/* on a large profile, so "Working..." is shown first */
};

/* A binding with no keys is only a line of the help. A table of them ends with {}. */
struct binding {
	const char *label; /* the keys, as the help names them */
	int keys[11];	   /* a 0 ends them */
	struct perch_error *(*run)(void *context, int key);
	const char *text; /* what it does */
	unsigned flags;
};

MUST_USE struct perch_error *bindings_run(struct browser *browser, const struct binding *bindings,
					  void *context, int key);
/* The help page. */
MUST_USE struct perch_error *bindings_show(struct browser *browser, const struct binding *bindings);
/* The menu. *@key is the key of what the user chose, or PRESS_NOTHING. */
MUST_USE struct perch_error *bindings_offer(struct browser *browser, const struct binding *bindings,
					    int *key);
