#include "tui/pen.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "output/percent.h"

struct glyph {
	wchar_t character;
	int cells;
	size_t bytes;
};

/* Characters with no width are masked too: some of them reorder the line. */
static struct glyph glyph_at(const char *text)
{
	struct glyph glyph = { .character = (uint8_t)*text, .cells = 1, .bytes = 1 };

	if (*text >= ' ' && *text <= '~')
		return glyph;
	glyph.bytes = mbrtowc(&glyph.character, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){});
	if (glyph.bytes > MB_CUR_MAX)
		return (struct glyph){ .character = '?', .cells = 1, .bytes = 1 };
	glyph.cells = wcwidth(glyph.character);
	return glyph.cells > 0
		       ? glyph
		       : (struct glyph){ .character = '?', .cells = 1, .bytes = glyph.bytes };
}

struct pen pen_at(struct screen *screen, int y)
{
	return (struct pen){ .screen = screen,
			     .y = y < 0 ? screen_height(screen) + y : y,
			     .right = screen_width(screen) };
}

static void put(struct pen *pen, enum look look, struct glyph glyph)
{
	int end = pen->x + glyph.cells;

	look = pen->is_chosen ? LOOK_CHOSEN : look;
	if (!pen->screen)
		output_printf(pen->text, "%lc", (wint_t)glyph.character);
	else if (pen->x >= pen->left && end <= pen->right)
		screen_put(pen->screen, pen->y, pen->x, look, glyph.character);
	else /* half of a wide character may show */
		for (int x = MAX(pen->x, pen->left); x < MIN(end, pen->right); x++)
			screen_put(pen->screen, pen->y, x, look, ' ');
	pen->x = end;
}

static void put_bytes(struct pen *pen, enum look look, const char *text, size_t length)
{
	for (size_t done = 0; done < length;) {
		struct glyph glyph = glyph_at(text + done);

		put(pen, look, glyph);
		done += glyph.bytes;
	}
}

void pen_text(struct pen *pen, enum look look, const char *text)
{
	put_bytes(pen, look, text, strlen(text));
}

void pen_printf(struct pen *pen, enum look look, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pen_text(pen, look, text);
}

void pen_blanks(struct pen *pen, enum look look, int count)
{
	while (count-- > 0)
		put(pen, look, (struct glyph){ .character = ' ', .cells = 1 });
}

void pen_field(struct pen *pen, enum look look, const char *text, int width)
{
	const wchar_t ellipsis = 0x2026;
	size_t length = text_fitting(text, width);
	bool is_cut = text[length] && width > 0;
	int end = pen->x + width;

	put_bytes(pen, look, text, is_cut ? text_fitting(text, width - 1) : length);
	if (is_cut)
		put(pen, look,
		    (struct glyph){ .character = wcwidth(ellipsis) == 1 ? ellipsis : '>',
				    .cells = 1 });
	pen_blanks(pen, look, end - pen->x);
}

void pen_finish(struct pen *pen, enum look look)
{
	if (pen->screen)
		pen_blanks(pen, look, pen->right - pen->x);
	else
		output_char(pen->text, '\n');
}

int text_cells(const char *text)
{
	int cells = 0;

	for (struct glyph glyph; *text; text += glyph.bytes) {
		glyph = glyph_at(text);
		cells += glyph.cells;
	}
	return cells;
}

size_t text_fitting(const char *text, int width)
{
	size_t length = 0;

	while (text[length]) {
		struct glyph glyph = glyph_at(text + length);

		width -= glyph.cells;
		if (width < 0)
			break;
		length += glyph.bytes;
	}
	return length;
}

enum look look_of_share(double percent)
{
	static const enum look looks[] = { LOOK_PLAIN, LOOK_WARM, LOOK_HOT };

	return looks[percent_heat(percent)];
}

const char *text_grouped(uint64_t number, char buffer[GROUPED_SIZE])
{
	char *start = buffer + GROUPED_SIZE - 1;

	*start = '\0';
	for (int digits = 0; !digits || number; digits++, number /= 10) {
		if (digits && digits % 3 == 0)
			*--start = ',';
		*--start = (char)('0' + number % 10);
	}
	return start;
}

bool text_has_search(const char *text, const char *search)
{
	for (const char *c = search; *c; c++)
		if (isupper((uint8_t)*c))
			return strstr(text, search);
	return strcasestr(text, search);
}
