#include "tui/dialogs.h"

#include <limits.h>
#include <wctype.h>

#include "base/text.h"
#include "tui/table_screen.h"

enum {
	MENU_MARGIN = 6, /* a border, and the key */
	CONTROL_U = 'U' - '@'
};

static bool leaves(int key)
{
	return key == 'q' || key == PRESS_ESCAPE || key == PRESS_QUIT;
}

static void draw_menu(struct browser *browser, const char *title, const struct menu_item *items,
		      size_t count, struct scroll *scroll)
{
	struct pen pen = pen_at(browser->screen, 0);
	int width = text_cells(title), height = screen_height(browser->screen);

	for (size_t i = 0; i < count; i++)
		width = MAX(width, text_cells(items[i].text));
	width = MIN(width + MENU_MARGIN + 1, pen.right);
	scroll_fit(scroll, count, MIN((int)MIN(count, INT16_MAX), height - 6));
	pen.y = MAX((height - scroll->height - 2) / 2, 0);
	pen.x = pen.left = (pen.right - width) / 2;
	pen.right = pen.left + width;
	pen_printf(&pen, LOOK_BAR, "  %s", title);
	pen_finish(&pen, LOOK_BAR);
	for (size_t i = scroll->top; i < MIN(count, scroll->top + scroll->height); i++) {
		pen.y++;
		pen.x = pen.left;
		pen_blanks(&pen, LOOK_BAR, 1);
		pen.is_chosen = i == scroll->cursor;
		pen_printf(&pen, LOOK_ACCENT, " %c  ", items[i].key ?: ' ');
		pen_field(&pen, LOOK_PLAIN, items[i].text, width - MENU_MARGIN);
		pen.is_chosen = false;
		pen_finish(&pen, LOOK_BAR);
	}
	pen.y++;
	pen.x = pen.left;
	if (count > (size_t)scroll->height)
		pen_printf(&pen, LOOK_BAR, "  %zu of %zu", scroll->cursor + 1, count);
	pen_finish(&pen, LOOK_BAR);
}

struct perch_error *dialog_menu(struct browser *browser, const char *title,
				const struct menu_item *items, size_t count, ptrdiff_t *chosen)
{
	struct scroll scroll = { .cursor = *chosen };

	*chosen = -1;
	for (int key = PRESS_NOTHING; count && *chosen < 0;) {
		table_screen_draw(browser);
		draw_menu(browser, title, items, count, &scroll);
		TRY(browser_wait(browser, &key));
		for (size_t i = 0; key && i < count; i++)
			if (items[i].key == key || (key == PRESS_ENTER && i == scroll.cursor))
				*chosen = (ptrdiff_t)i;
		if (leaves(key))
			break;
		scroll_move(&scroll, count, key);
	}
	return NULL;
}

/* Gives whether @key changed the text. */
static bool edit(char text[SEARCH_SIZE], int key)
{
	size_t length = strlen(text);

	if (key == PRESS_BACKSPACE) {
		while (length && (text[--length] & 0xc0) == 0x80)
			;
	} else if (key == CONTROL_U) {
		length = 0;
	} else if (key < PRESS_UP && iswprint(key) && length + MB_LEN_MAX < SEARCH_SIZE) {
		size_t size = wcrtomb(text + length, key, &(mbstate_t){});

		length += size <= MB_LEN_MAX ? size : 0;
	} else {
		return false;
	}
	text[length] = '\0';
	return true;
}

struct perch_error *dialog_prompt(struct browser *browser, const char *question,
				  char text[SEARCH_SIZE],
				  struct perch_error *(*changed)(struct browser *browser),
				  bool *is_accepted)
{
	int key = PRESS_NOTHING;

	while (key != PRESS_ENTER && key != PRESS_ESCAPE && key != PRESS_QUIT) {
		struct pen pen = pen_at(browser->screen, -1);

		if (edit(text, key) && changed)
			TRY(changed(browser));
		pen.x = MIN(pen.right - text_cells(question) - text_cells(text) - 4, 0);
		pen_printf(&pen, LOOK_STRONG, " %s ", question);
		pen_text(&pen, LOOK_PLAIN, text);
		pen_blanks(&pen, LOOK_CHOSEN, 1);
		pen_finish(&pen, LOOK_PLAIN);
		TRY(browser_wait(browser, &key));
	}
	*is_accepted = key == PRESS_ENTER;
	return NULL;
}

struct page_line {
	const char *text;
	int length, indent;
	enum look look;
};

typedef VEC(struct page_line) page_lines;

static struct perch_error *wrap_line(page_lines *lines, const char *text, int width)
{
	const char *heading = text_after(text, "# ");
	struct page_line line = { .text = heading ?: text,
				  .look = heading ? LOOK_STRONG : LOOK_PLAIN };
	int hanging = MIN((int)strspn(text, " ") + 2, width / 2);

	do {
		size_t length = text_fitting(line.text, MAX(width - line.indent, 2));
		const char *blank = memrchr(line.text, ' ', length);

		if (line.text[length] && blank && blank > line.text + length / 2)
			length = blank + 1 - line.text;
		line.length = (int)length;
		TRY(vec_push(lines, line));
		line.text += length;
		line.indent = hanging;
	} while (*line.text);
	return NULL;
}

static void draw_page(struct browser *browser, const char *title, const page_lines *lines,
		      struct scroll *scroll)
{
	struct pen pen = pen_at(browser->screen, 0);

	screen_erase(browser->screen);
	pen_printf(&pen, LOOK_BAR, " %s", title);
	pen_finish(&pen, LOOK_BAR);
	scroll->height = MAX(screen_height(browser->screen) - 2, 1);
	scroll->top = MIN(scroll->top, lines->count - MIN(lines->count, (size_t)scroll->height));
	size_t end = MIN(lines->count, scroll->top + scroll->height);

	for (size_t i = scroll->top; i < end; i++) {
		const struct page_line *line = &lines->items[i];

		pen.y++;
		pen.x = 1 + line->indent;
		pen_printf(&pen, line->look, "%.*s", line->length, line->text);
	}
	pen = pen_at(browser->screen, -1);
	pen_text(&pen, LOOK_BAR, end < lines->count ? " q back  Space more" : " q back");
	pen_finish(&pen, LOOK_BAR);
}

struct perch_error *dialog_page(struct browser *browser, const char *title, struct output *text)
{
	AUTO(vec_release) page_lines lines = {};
	struct scroll scroll = {};

	TRY(output_flush(text));
	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] == '\n')
			text->data[i] = '\0';
	for (int key = PRESS_NOTHING; !leaves(key) && key != PRESS_ENTER;) {
		lines.count = 0;
		for (size_t at = 0; at < text->size; at += strlen(text->data + at) + 1)
			TRY(wrap_line(&lines, text->data + at, screen_width(browser->screen) - 2));
		draw_page(browser, title, &lines, &scroll);
		TRY(browser_wait(browser, &key));
		/* There is no cursor: it waits at the edge that the key moves. */
		scroll.cursor = scroll.top + (key == PRESS_DOWN ? scroll.height - 1 : 0);
		scroll_move(&scroll, lines.count, key);
	}
	return NULL;
}
