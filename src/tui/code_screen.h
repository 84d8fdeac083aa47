/* tui/code_screen.h: what each key does in the annotation of a function. */
#pragma once

#include "tui/state.h"

/* Returns when the user goes back. */
MUST_USE struct perch_error *code_screen_run(struct browser *browser, struct dso *dso,
					     const struct symbol *symbol);
