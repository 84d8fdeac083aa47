/* tui/footer.h: the last two lines of a screen: the profile's health, and hints or a message. */
#pragma once

#include "tui/state.h"

/* @hints is "KEY what\tKEY what...". Those that fit are shown, unless there is a message. */
void draw_footer(struct browser *browser, const char *hints);
/* Shows "Working..." at once. Call it before slow work. */
void show_busy(struct browser *browser);
