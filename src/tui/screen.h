/* tui/screen.h: the terminal: taking it, reading its keys, and giving it back. */
#pragma once

#include <wchar.h>

#include "base/error.h"

struct screen;

/* A colour and an emphasis, named for its use. */
enum look {
	LOOK_PLAIN,
	LOOK_BAR,
	LOOK_STRONG,
	LOOK_FAINT,
	LOOK_HOT,
	LOOK_WARM,
	LOOK_WARNING,
	LOOK_ACCENT,
	LOOK_CHOSEN,
	LOOK_COUNT
};

/* A key is a character, or one of these. */
enum {
	PRESS_NOTHING, /* the time ran out, or the screen must be drawn again */
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = '\033',
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_HELP,
	PRESS_QUIT /* Ctrl-C or a hang-up; every later wait gives it too */
};

/*
 * Takes the terminal on standard input and output, and the signals that end, stop or resize a
 * program. No other thread may take those. Sets the locale's character set.
 */
MUST_USE struct perch_error *screen_open(bool in_colour, struct screen **screen);
void screen_close(struct screen *screen);
DEFINE_RELEASE(screen_release, struct screen *, screen_close)

int screen_width(const struct screen *screen);
int screen_height(const struct screen *screen);

void screen_erase(struct screen *screen);
/* @character must be printable, and fit. */
void screen_put(struct screen *screen, int y, int x, enum look look, wchar_t character);
void screen_show(struct screen *screen);
/* Shows what was drawn, and waits for a key: for ever if @timeout_ms is negative. */
int screen_wait(struct screen *screen, int timeout_ms);
