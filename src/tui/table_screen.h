/* tui/table_screen.h: draws the browser's main screen: a title, the outline's lines, the footer. */
#pragma once

#include "tui/state.h"

void table_screen_draw(struct browser *browser);
/* As text, for perf.hist.N: every line of the outline, at its full width. */
void table_screen_print(struct browser *browser, struct output *out);
