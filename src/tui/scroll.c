#include "tui/scroll.h"

#include "tui/screen.h"

enum {
	SIDEWAYS_STEP = 12
};

static size_t less(size_t from, size_t by)
{
	return from - MIN(from, by);
}

void scroll_fit(struct scroll *scroll, size_t count, int height)
{
	scroll->height = MAX(height, 1);
	scroll->cursor = MIN(scroll->cursor, less(count, 1));
	scroll->top = MIN(scroll->top, less(count, scroll->height));
	scroll->top = MIN(scroll->top, scroll->cursor);
	scroll->top = MAX(scroll->top, less(scroll->cursor + 1, scroll->height));
}

bool scroll_move(struct scroll *scroll, size_t count, int key)
{
	switch (key) {
	case PRESS_UP:
		scroll->cursor = less(scroll->cursor, 1);
		break;
	case PRESS_DOWN:
		scroll->cursor++;
		break;
	case PRESS_PAGE_UP:
		scroll->cursor = less(scroll->cursor, scroll->height);
		scroll->top = less(scroll->top, scroll->height);
		break;
	case PRESS_PAGE_DOWN:
	case ' ':
		scroll->cursor += scroll->height;
		scroll->top += scroll->height;
		break;
	case PRESS_HOME:
		scroll->cursor = 0;
		scroll->sideways = 0;
		break;
	case PRESS_END:
		scroll->cursor = count;
		break;
	case PRESS_LEFT:
		scroll->sideways = MAX(scroll->sideways - SIDEWAYS_STEP, 0);
		break;
	case PRESS_RIGHT:
		scroll->sideways += SIDEWAYS_STEP;
		break;
	default:
		return false;
	}
	scroll_fit(scroll, count, scroll->height);
	return true;
}

void scroll_jump(struct scroll *scroll, size_t line)
{
	scroll->cursor = line;
	if (line < scroll->top || line >= scroll->top + scroll->height)
		scroll->top = less(line, scroll->height / 2);
}
