/* tui/health_page.h: the page of the key v: all that is missing from the profile, and why. */
#pragma once

#include "tui/state.h"

/* Adds a warning to the text for health_page_show(). */
void health_page_add_warning(struct output *text, const char *warning);
/* Shows @text, then all the notes so far, then what report --health prints. */
MUST_USE struct perch_error *health_page_show(struct browser *browser, struct output *text);
