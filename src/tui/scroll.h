/* tui/scroll.h: a cursor in a list that is larger than its window. */
#pragma once

#include "base/macros.h"

struct scroll {
	size_t cursor, top; /* the indexes of the chosen line, and of the first in sight */
	int sideways;	    /* in character cells */
	int height;	    /* in lines, from the last scroll_fit() */
};

/* Before drawing: brings the cursor into the list, and the window to the cursor. */
void scroll_fit(struct scroll *scroll, size_t count, int height);
/* False if @key is not one that moves. */
bool scroll_move(struct scroll *scroll, size_t count, int key);
/* Puts the cursor on @line, in the middle of the window unless it is in sight already. */
void scroll_jump(struct scroll *scroll, size_t line);
