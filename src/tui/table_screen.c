#include "tui/table_screen.h"

#include <inttypes.h>

#include "output/duration.h"
#include "output/percent.h"
#include "tui/footer.h"

enum {
	FOLD_WIDTH = 1,
	GAP = 2,
	INDENT = 2,
	FIGURE_WIDTH = 7,
	NARROWEST_NAME = 8,
	NARROWEST_LAST_NAME = 16,
	COUNT_WIDTH = 12
};

/* How the lines are laid out across the screen. */
struct grid {
	struct browser *browser;
	const struct report_layout *layout;
	int widest_name;	/* of the keys' columns, but for the last */
	ptrdiff_t first_hidden; /* likewise, those from this column on are left out */
	uint32_t least_depth;	/* lines are indented from this one */
};

static bool is_last(const struct report_layout *layout, const struct report_column *column)
{
	return column == layout->columns.items + layout->columns.count - 1;
}

static int width_of(const struct grid *grid, const struct report_column *column)
{
	const struct report_style *style = grid->layout->style;
	size_t position = column - grid->layout->columns.items;
	bool is_fixed = position < style->width_count && style->widths[position];
	int width = (int)MIN(column->width, INT16_MAX);

	return column->key && !is_fixed ? MIN(width, grid->widest_name) : width;
}

static int gap_before(const struct report_column *column)
{
	return column->key ? GAP : 1;
}

static bool is_hidden(const struct grid *grid, const struct report_column *column)
{
	return column->key && !is_last(grid->layout, column) &&
	       column - grid->layout->columns.items >= grid->first_hidden;
}

static bool leaves_room(const struct grid *grid, int screen_width, size_t for_last)
{
	int needed = FOLD_WIDTH;

	vec_for_each(column, &grid->layout->columns)
		if (is_last(grid->layout, column))
			needed += gap_before(column) + (int)MIN(column->width, for_last);
		else if (!is_hidden(grid, column))
			needed += gap_before(column) + width_of(grid, column);
	return needed <= screen_width;
}

/* Cuts, then hides, the other names until the last, which is mostly the function, can be read. */
static void fit_names(struct grid *grid, int screen_width)
{
	grid->widest_name = MAX(screen_width / 2, NARROWEST_NAME);
	while (grid->widest_name > NARROWEST_NAME &&
	       !leaves_room(grid, screen_width, screen_width * 3 / 8))
		grid->widest_name--;
	if (grid->layout->level_count)
		return;
	grid->first_hidden = (ptrdiff_t)grid->layout->columns.count;
	while (grid->first_hidden && !leaves_room(grid, screen_width, NARROWEST_LAST_NAME))
		grid->first_hidden--;
}

/* The report's own text for one column, so that the figures are those of --stdio. */
static const char *cell_text(const struct grid *grid, const struct report_column *column,
			     const struct report_line *row)
{
	struct output *cell = &grid->browser->scratch;
	struct report_layout alone = *grid->layout;
	struct report_column copy = *column;

	alone.columns.items = &copy;
	alone.columns.count = 1;
	alone.level_count = 0;
	cell->size = 0;
	report_print_line(cell, &alone, row);
	if (cell->os_code)
		return "";
	cell->data[cell->size - 1] = '\0';
	return cell->data + GAP;
}

static enum look look_of_figure(const struct report_layout *layout, const struct figure *figure,
				const struct row *row)
{
	if (!figure || figure->kind != FIGURE_SHARE)
		return LOOK_PLAIN;
	return look_of_share(
		percent_of(row->totals[0].of[figure->measure], layout->totals.items[0].period));
}

/* The last column takes the rest of the line. */
static void draw_name(const struct grid *grid, struct pen *pen, enum look look,
		      const struct report_column *column, const char *text)
{
	int width = width_of(grid, column);

	if (!column->key || column->key->aligns_right)
		pen_blanks(pen, look, width - text_cells(text));
	if (!column->key || column->key->aligns_right)
		width = MIN(width, text_cells(text));
	else if (is_last(grid->layout, column) || grid->layout->level_count)
		width = MIN(text_cells(text), pen->right - pen->x);
	pen_field(pen, look, text, width);
}

static void draw_row(const struct grid *grid, struct pen *pen, const struct outline_line *line)
{
	const struct report_layout *layout = grid->layout;
	struct report_line row = outline_row(&grid->browser->outline, line);

	pen_blanks(pen, LOOK_PLAIN, (int)line->level * INDENT);
	pen_printf(pen, LOOK_PLAIN, "%c", line->fold);
	vec_for_each(column, &layout->columns) {
		if (is_hidden(grid, column) ||
		    (layout->level_count && column->key && column->position != line->level))
			continue;
		pen_blanks(pen, LOOK_PLAIN, gap_before(column));
		if (!column->key)
			pen_text(pen, look_of_figure(layout, column->figure, row.row),
				 cell_text(grid, column, &row));
		else
			draw_name(grid, pen, LOOK_PLAIN, column,
				  column->key->is_summed ? cell_text(grid, column, &row)
							 : row.row->values[column->position]->text);
	}
}

static void draw_branch(const struct grid *grid, struct pen *pen, const struct outline_line *line)
{
	enum graph_value value = grid->layout->report->options.graph.value;
	int width = value == GRAPH_PERIOD ? COUNT_WIDTH : FIGURE_WIDTH;
	uint32_t depth = line->depth - MIN(line->depth, grid->least_depth);

	pen_blanks(pen, LOOK_PLAIN, (int)depth * INDENT);
	pen_printf(pen, LOOK_PLAIN, "%c ", line->fold);
	if (line->kind == LINE_TREE) {
		pen_text(pen, LOOK_ACCENT, line->label);
		return;
	}
	if (line->continues)
		pen_blanks(pen, LOOK_PLAIN, width);
	else if (value == GRAPH_PERCENT)
		pen_printf(pen, look_of_share(line->percent), "%*.2f%%", width - 1, line->percent);
	else
		pen_printf(pen, look_of_share(line->percent), "%*" PRIu64, width,
			   value == GRAPH_PERIOD ? line->period : line->samples);
	pen_blanks(pen, LOOK_PLAIN, 1);
	pen_field(pen, line->kind == LINE_REST ? LOOK_FAINT : LOOK_PLAIN, line->label,
		  MIN(text_cells(line->label), pen->right - pen->x));
}

static void draw_line(const struct grid *grid, struct pen pen, const struct outline_line *line)
{
	(line->kind == LINE_ROW ? draw_row : draw_branch)(grid, &pen, line);
	pen_finish(&pen, LOOK_PLAIN);
}

static void draw_headings(const struct grid *grid, struct pen pen)
{
	pen_blanks(&pen, LOOK_STRONG, FOLD_WIDTH);
	vec_for_each(column, &grid->layout->columns) {
		if (is_hidden(grid, column))
			continue;
		if (grid->layout->level_count && column->key && column->position)
			pen_text(&pen, LOOK_STRONG, " / ");
		else
			pen_blanks(&pen, LOOK_STRONG, gap_before(column));
		draw_name(grid, &pen, LOOK_STRONG, column, column->heading);
	}
	pen_finish(&pen, LOOK_STRONG);
}

static const char *state_of(const struct top *top)
{
	return top->is_final	      ? "ended"
	       : top->is_paused	      ? "paused"
	       : top->options.forgets ? "live, no history"
				      : "live";
}

static void draw_title(const struct browser *browser, struct pen pen)
{
	const struct outline *outline = &browser->outline;
	const struct rows_options *options = &outline->rows.options;
	struct histogram_total sum = {};
	char number[GROUPED_SIZE];
	bool is_time = true;

	for (size_t i = 0; i < options->event_count; i++)
		is_time &= report_counts_time(outline->report, options->events[i]);
	vec_for_each(total, &outline->layout.totals) {
		sum.period += total->period;
		sum.samples += total->samples;
	}
	if (browser->options.top)
		pen_printf(&pen, LOOK_BAR, " [%s]", state_of(browser->options.top));
	if (outline->report->tables.count > 1)
		pen_printf(&pen, LOOK_BAR, " [Tab %zu/%zu]", outline->table + 1,
			   outline->report->tables.count);
	pen_printf(&pen, LOOK_BAR, " %s samples of ", text_grouped(sum.samples, number));
	for (size_t i = 0; i < options->event_count; i++)
		pen_printf(&pen, LOOK_BAR, "%s%s", i ? ", " : "", options->events[i]->name);
	if (is_time)
		pen_printf(&pen, LOOK_BAR, "   time %s", duration_text(sum.period, " ").text);
	else
		pen_printf(&pen, LOOK_BAR, "   %s %s",
			   outline->report->options.by_weight ? "weight" : "count",
			   text_grouped(sum.period, number));
	pen_finish(&pen, LOOK_BAR);
}

static void draw_condition(struct pen *pen, size_t *count, const char *what, const char *name)
{
	pen_printf(pen, LOOK_ACCENT, "%s%s", (*count)++ ? ", " : " Only ", what);
	pen_text(pen, LOOK_STRONG, name);
}

/* Gives whether anything narrows the table, and so whether it took the line. */
static bool draw_conditions(const struct outline *outline, struct pen pen)
{
	const struct zoom *zoom = &outline->zoom;
	size_t count = 0;

	if (zoom->scope)
		draw_condition(&pen, &count, zoom_scope_name(zoom->scope), "");
	if (zoom->scope > ZOOM_COMMAND)
		pen_printf(&pen, LOOK_STRONG, " %d", zoom->id);
	if (zoom->scope)
		pen_printf(&pen, LOOK_STRONG, " %s", zoom->comm);
	if (zoom->dso)
		draw_condition(&pen, &count, "object ", zoom->dso);
	if (count)
		pen_printf(&pen, LOOK_ACCENT, " (%.2f%%%s)",
			   percent_of(outline->rows.sums->of[MEASURE_SELF],
				      histogram_total(&outline->report->histogram,
						      outline->rows.options.events[0])
					      .period),
			   outline->is_relative ? ", shown as 100%" : " of all");
	vec_for_each(key, &outline->report->columns.keys) { /* these have no column */
		const char *value = report_fixed_value(outline->report, *key);

		if (value) {
			draw_condition(&pen, &count, (*key)->name, " ");
			pen_text(&pen, LOOK_STRONG, value);
		}
	}
	if (*outline->search)
		draw_condition(&pen, &count, "names with ", outline->search);
	if (outline->style.percent_limit) {
		draw_condition(&pen, &count, "rows from ", "");
		pen_printf(&pen, LOOK_STRONG, "%g%%", outline->style.percent_limit);
	}
	if (count)
		pen_finish(&pen, LOOK_PLAIN);
	return count;
}

static const char *why_empty(const struct browser *browser)
{
	const struct top *top = browser->options.top;

	if (histogram_total(&browser->outline.report->histogram,
			    browser->outline.rows.options.events[0])
		    .samples)
		return "No row matches.";
	return top && !top->is_final ? "Waiting for samples..." : "No samples.";
}

/* A deep tree slides to the left, so that the cursor's line stays in sight. */
static uint32_t least_depth(const struct browser *browser)
{
	const struct outline_line *line = browser_line(browser);
	uint32_t room = MAX(screen_width(browser->screen) / 2 / INDENT, 4), step = room / 2;

	return line && line->depth > room ? ROUND_UP(line->depth - room, step) : 0;
}

#define HINTS \
	"Enter open\ta annotate\t/ search\td object\tt thread\tm menu\tEsc back\tE open all\tC " \
	"close all"

static const char *hints_for(const struct grid *grid)
{
	vec_for_each(column, &grid->layout->columns)
		if (is_hidden(grid, column))
			return "? help\tq quit\tRight more columns\t" HINTS;
	return "? help\tq quit\t" HINTS;
}

/* With no name cut or hidden. */
static struct grid whole_grid(struct browser *browser)
{
	return (struct grid){ .browser = browser,
			      .layout = &browser->outline.layout,
			      .widest_name = INT16_MAX,
			      .first_hidden = INT16_MAX };
}

void table_screen_draw(struct browser *browser)
{
	struct grid grid = whole_grid(browser);
	const outline_lines *lines = &browser->outline.lines;
	struct scroll *scroll = &browser->scroll;
	struct pen pen = pen_at(browser->screen, 0);

	screen_erase(browser->screen);
	draw_title(browser, pen);
	pen.y++;
	pen.y += draw_conditions(&browser->outline, pen);
	pen.x = -scroll->sideways;
	if (!scroll->sideways) /* otherwise the user wants to read what was cut */
		fit_names(&grid, pen.right);
	if (!browser->hides_headings) {
		draw_headings(&grid, pen);
		pen.y++;
	}
	scroll_fit(scroll, lines->count, screen_height(browser->screen) - pen.y - 2);
	grid.least_depth = least_depth(browser);
	for (size_t i = scroll->top; i < MIN(lines->count, scroll->top + scroll->height); i++) {
		pen.is_chosen = i == scroll->cursor;
		draw_line(&grid, pen, &lines->items[i]);
		pen.y++;
	}
	if (!lines->count)
		pen_printf(&pen, LOOK_FAINT, "   %s", why_empty(browser));
	draw_footer(browser, hints_for(&grid));
}

void table_screen_print(struct browser *browser, struct output *out)
{
	struct grid grid = whole_grid(browser);
	struct pen pen = { .text = out, .right = INT32_MAX };

	draw_title(browser, pen);
	draw_conditions(&browser->outline, pen);
	draw_headings(&grid, pen);
	vec_for_each(line, &browser->outline.lines)
		draw_line(&grid, pen, line);
}
