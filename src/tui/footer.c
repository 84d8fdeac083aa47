#include "tui/footer.h"

struct health_line {
	struct pen pen;
	size_t warnings;
};

static void draw_first_warning(void *context, const struct journal_entry *entry)
{
	struct health_line *line_state = context;

	if (entry->level == NOTE_WARNING && !line_state->warnings++)
		pen_field(&line_state->pen, LOOK_WARNING, entry->text,
			  line_state->pen.right - line_state->pen.x);
}

static void count_warning(void *count, const struct journal_entry *entry)
{
	*(size_t *)count += entry->level == NOTE_WARNING;
}

static void draw_health(const struct browser *browser)
{
	struct health_line line_state = { .pen = pen_at(browser->screen, -2) };
	size_t count = 0;

	journal_visit(browser->options.journal, count_warning, &count);
	if (!count) {
		pen_text(&line_state.pen, LOOK_FAINT, " No warnings (v)");
		return;
	}
	pen_printf(&line_state.pen, LOOK_WARNING, " %zu warning%s (v): ", count,
		   count > 1 ? "s" : "");
	journal_visit(browser->options.journal, draw_first_warning, &line_state);
}

void draw_footer(struct browser *browser, const char *hints)
{
	struct pen pen = pen_at(browser->screen, -1);

	draw_health(browser);
	pen_printf(&pen, LOOK_BAR, " %s", browser->message);
	for (size_t length; !*browser->message && *hints; hints += length + !!hints[length]) {
		length = strcspn(hints, "\t");
		if (pen.x + (int)length <= pen.right)
			pen_printf(&pen, LOOK_BAR, "%.*s  ", (int)length, hints);
	}
	pen_finish(&pen, LOOK_BAR);
}

void show_busy(struct browser *browser)
{
	struct pen pen = pen_at(browser->screen, -1);

	pen_text(&pen, LOOK_BAR, " Working...");
	pen_finish(&pen, LOOK_BAR);
	screen_show(browser->screen);
}
