/*
 * tui/pen.h: writes one line of the screen. Positions and widths are in character cells.
 *
 * Whatever is not a printable character of the locale becomes '?', so no name can drive the
 * terminal.
 */
#pragma once

#include "base/output.h"
#include "tui/screen.h"

/* Writes to a screen or, with none, to @text. */
struct pen {
	struct screen *screen;
	struct output *text;
	int y, left, right; /* nothing is drawn outside [left, right) */
	int x;		    /* starts before @left if the line is scrolled sideways */
	bool is_chosen;	    /* the cursor's line: LOOK_CHOSEN replaces any look */
};

/* For the whole of line @y, which counts from the bottom if it is negative. */
struct pen pen_at(struct screen *screen, int y);

void pen_text(struct pen *pen, enum look look, const char *text);
PRINTF(3, 4) void pen_printf(struct pen *pen, enum look look, const char *format, ...);
/* Takes exactly @width cells: padded, or cut with a mark. */
void pen_field(struct pen *pen, enum look look, const char *text, int width);
void pen_blanks(struct pen *pen, enum look look, int count);
/* Fills the rest of the line. */
void pen_finish(struct pen *pen, enum look look);

/* The width of @text on the screen. */
int text_cells(const char *text);
/* The number of bytes at the start of @text that fit in @width cells. */
size_t text_fitting(const char *text, int width);
/* Case matters only if @search has a capital. */
bool text_has_search(const char *text, const char *search);
enum look look_of_share(double percent);

enum {
	GROUPED_SIZE = 28
};

/* "1,234,567". */
const char *text_grouped(uint64_t number, char buffer[GROUPED_SIZE]);
