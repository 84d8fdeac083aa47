#include "tui/code_view.h"

#include <inttypes.h>

#include "output/annotation_text.h"
#include "output/percent.h"
#include "tui/footer.h"

enum {
	FIGURE_WIDTH = 8,
	PERIOD_WIDTH = 13,
	GUTTER_WIDTH = 3,
	LOCATION_WIDTH = 24,
	MOST_CAVEATS = 3
};

/* The jump of the cursor's line, as positions among the lines shown. */
struct arrow {
	size_t from, to;
	bool is_drawn;
};

size_t code_view_position(const struct code_view *view, const struct annotation_line *line)
{
	size_t position = 0;

	while (position + 1 < view->shown.count && view->shown.items[position] < line)
		position++;
	return position;
}

static int figure_width(const struct code_view *view)
{
	return view->session->figure == CODE_PERIOD ? PERIOD_WIDTH : FIGURE_WIDTH;
}

static void draw_figures(const struct code_view *view, struct pen *pen,
			 const struct hit_count *counts)
{
	enum code_figure figure = view->session->figure;
	int width = figure_width(view);

	for (size_t i = 0; i < view->annotation.event_count; i++) {
		if (!counts || !counts[i].samples) {
			pen_blanks(pen, LOOK_PLAIN, width);
			continue;
		}
		double share = percent_of(counts[i].period, view->annotation.counts[i].period);
		enum look look = look_of_share(share);

		if (figure == CODE_SHARE_OF_ALL)
			share = percent_of(counts[i].period, view->session->hits.totals[i].period);
		if (figure <= CODE_SHARE_OF_ALL)
			pen_printf(pen, look, "%*.2f%%", width - 1, share);
		else
			pen_printf(pen, look, "%*" PRIu64, width,
				   figure == CODE_SAMPLES ? counts[i].samples : counts[i].period);
	}
}

static const char *gutter_of(struct arrow arrow, size_t position)
{
	if (!arrow.is_drawn || position < MIN(arrow.from, arrow.to) ||
	    position > MAX(arrow.from, arrow.to))
		return "";
	return position == arrow.to ? "+->" : position == arrow.from ? "+--" : "|";
}

static const char *mark_of(const struct annotation *annotation, const struct annotation_line *line)
{
	if (line->target_line >= 0)
		return annotation->lines.items + line->target_line > line ? "v" : "^";
	return line->target ? ">" : line->flow == FLOW_RETURN ? "<" : " ";
}

static uint64_t number_of(const struct code_view *view, const struct annotation_line *line)
{
	return view->session->shows_addresses ? line->address : line->offset;
}

static void draw_location(struct pen *pen, enum look look, const struct annotation_line *line)
{
	const struct source_location *location = line->locations.items;

	if (line->locations.count && location->file)
		pen_printf(pen, look, "%s:%" PRIu32, basename(location->file), location->line);
}

static void draw_instruction(const struct code_view *view, struct pen *pen,
			     const struct annotation_line *line)
{
	uint64_t last = number_of(view, view->shown.items[view->shown.count - 1]);
	int digits = MAX((64 - __builtin_clzll(last | 1) + 3) / 4, 4);
	bool is_hot = line->counts && line->counts->samples;

	pen_printf(pen, line->is_target ? LOOK_PLAIN : LOOK_FAINT, " %*" PRIx64 "%c ", digits,
		   number_of(view, line), line->is_target ? ':' : ' ');
	pen_printf(pen, LOOK_ACCENT, "%s ", mark_of(&view->annotation, line));
	pen_text(pen, is_hot ? LOOK_STRONG : LOOK_PLAIN, line->text);
	if (view->session->shows_locations) {
		pen_blanks(pen, LOOK_PLAIN, MAX(pen->right - LOCATION_WIDTH - pen->x, 2));
		draw_location(pen, LOOK_FAINT, line);
	}
}

static void draw_source(const struct code_view *view, struct pen *pen,
			const struct annotation_line *line)
{
	struct output *location = &view->session->browser->scratch;

	if (!line->locations.count) {
		pen_text(pen, LOOK_FAINT, " (no line)");
		return;
	}
	if (*line->text) {
		pen_printf(pen, LOOK_FAINT, " %" PRIu32 "  ", line->locations.items->line);
		pen_text(pen, LOOK_ACCENT, line->text + strspn(line->text, " "));
	}
	location->size = 0;
	annotation_print_location(location, &view->annotation, line, false);
	output_char(location, '\0');
	if (!location->os_code && *location->data)
		pen_printf(pen, LOOK_FAINT, "%s%s", *line->text ? "  // " : " ", location->data);
}

static void draw_title(const struct code_view *view, struct pen pen)
{
	const struct annotation *annotation = &view->annotation;
	char number[GROUPED_SIZE];

	pen_printf(&pen, LOOK_BAR, " %.2f%%, %s samples: ",
		   percent_of(annotation->counts->period, view->session->hits.totals->period),
		   text_grouped(annotation->counts->samples, number));
	pen_text(&pen, LOOK_BAR, annotation->symbol->name);
	pen_printf(&pen, LOOK_BAR, " in %s", annotation->dso->short_name);
	pen_finish(&pen, LOOK_BAR);
}

static void draw_legend(const struct code_view *view, struct pen pen)
{
	static const char *const figures[] = { "Shares of this function's", "Shares of all",
					       "Samples of", "Counts of" };
	const struct browser *browser = view->session->browser;
	const struct rows_options *options = &browser->outline.rows.options;

	pen_printf(&pen, LOOK_STRONG, " %s", figures[view->session->figure]);
	for (size_t i = 0; i < options->event_count; i++)
		pen_printf(&pen, LOOK_STRONG, "%s %s", i ? "," : "", options->events[i]->name);
	if (options->admits)
		pen_text(&pen, LOOK_ACCENT, ", within the zoom");
	if (browser->options.top && !top_keeps_names(browser->options.top))
		pen_text(&pen, LOOK_WARNING, ", no longer live; open it again");
}

static void draw_caveat(struct pen *pen, const char *text)
{
	pen->x = 1;
	pen_field(pen, LOOK_WARNING, text, pen->right - pen->x);
	pen->y++;
}

static struct arrow arrow_of(const struct code_view *view)
{
	size_t from = view->scroll.cursor;
	const struct annotation_line *line = view->shown.count ? view->shown.items[from] : NULL;

	if (view->session->hides_jumps || !line || line->kind != ANNOTATION_INSTRUCTION ||
	    line->target_line < 0)
		return (struct arrow){};
	return (struct arrow){ .from = from,
			       .to = code_view_position(view, view->annotation.lines.items +
								      line->target_line),
			       .is_drawn = true };
}

void code_view_draw(struct code_view *view)
{
	struct browser *browser = view->session->browser;
	const struct annotation *annotation = &view->annotation;
	struct scroll *scroll = &view->scroll;
	struct pen pen = pen_at(browser->screen, 2);

	screen_erase(browser->screen);
	draw_title(view, pen_at(browser->screen, 0));
	draw_legend(view, pen_at(browser->screen, 1));
	if (annotation->why_no_code)
		draw_caveat(&pen, annotation->why_no_code);
	for (size_t i = 0; i < MIN(annotation->caveats.count, MOST_CAVEATS); i++)
		draw_caveat(&pen, annotation->caveats.items[i]);
	scroll_fit(scroll, view->shown.count, screen_height(browser->screen) - pen.y - 2);
	struct arrow arrow = arrow_of(view);

	for (size_t i = scroll->top; i < MIN(view->shown.count, scroll->top + scroll->height);
	     i++) {
		const struct annotation_line *line = view->shown.items[i];
		bool is_source = line->kind == ANNOTATION_SOURCE;

		pen.x = -scroll->sideways;
		pen.is_chosen = i == scroll->cursor;
		draw_figures(view, &pen, is_source ? NULL : line->counts);
		pen_printf(&pen, LOOK_ACCENT, " %-*s", GUTTER_WIDTH, gutter_of(arrow, i));
		if (is_source)
			draw_source(view, &pen, line);
		else
			draw_instruction(view, &pen, line);
		pen_finish(&pen, LOOK_PLAIN);
		pen.y++;
	}
	draw_footer(browser, "? help\tq back\tTab next hottest\tEnter follow\ts source\t/ search\t"
			     "t figures\to addresses");
}
