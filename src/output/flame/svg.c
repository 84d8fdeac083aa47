#include "output/flame/svg.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "output/duration.h"
#include "output/flame/boxes.h"
#include "output/flame/labels.h"
#include "output/flame/paints.h"

enum { /* in pixels */
	WIDTH = 1200,
	MARGIN = 10,
	INNER_WIDTH = WIDTH - 2 * MARGIN,
	TOP = 38,
	ROW = 17,
	PADDING = 3,
	CHARACTER = 7, /* a little over what 11px of a monospace font takes */
};

enum {
	LONGEST_NOTE = 180 /* characters that fit in a line */
};

struct picture {
	struct output *out;
	const struct flame_graph *graph;
	const struct flame_event *event;
	struct flame_boxes boxes;
	double whole;
	bool uses[PAINTS];
};

static void picture_release(struct picture *picture)
{
	vec_release(&picture->boxes.all);
}

/* XML has no way to write controls, U+FFFE, U+FFFF or bytes that are not UTF-8. */
static void put_character(struct output *out, const char *character, size_t length)
{
	if (!length || text_is_control(character, length) ||
	    text_after(character, "\xef\xbf\xbe") || text_after(character, "\xef\xbf\xbf"))
		output_text(out, "\xef\xbf\xbd");
	else if (strchr("<>&", *character))
		output_printf(out, "&#%d;", *character);
	else
		output_bytes(out, character, length);
}

/* In at most @room columns. */
static void put_text(struct output *out, const char *text, size_t room)
{
	for (const char *end = text + strlen(text); text < end;) {
		size_t length = text_utf8_length(text, end - text);
		size_t columns = length < 3 ? 1 : 2; /* wide scripts start about there */

		if (columns + (text + MAX(length, 1) < end) > room) {
			output_text(out, "\xe2\x80\xa6");
			return;
		}
		put_character(out, text, length);
		text += MAX(length, 1);
		room -= columns;
	}
}

static void put_amount(const struct picture *picture, uint64_t weight)
{
	if (picture->event->is_time)
		output_text(picture->out, duration_text(weight, " ").text);
	else
		output_printf(picture->out, "%" PRIu64, weight);
}

static void put_amounts(const struct picture *picture, const struct flame_box *box)
{
	const struct flame_graph *graph = picture->graph;

	if (graph->is_comparison) {
		put_amount(picture, box->weights[1]);
		output_text(picture->out, " before, ");
		put_amount(picture, box->weights[0]);
		output_text(picture->out, " after");
		return;
	}
	put_amount(picture, flame_box_weight(box));
	if (graph->is_wall && box->weights[1]) {
		output_text(picture->out, " (");
		put_amount(picture, box->weights[1]);
		output_text(picture->out, " off CPU)");
	}
}

static struct sampled_count count_of(const struct picture *picture, const struct flame_box *box,
				     bool side)
{
	const struct period_sums *sums = &picture->event->sides[side];

	return (struct sampled_count){ .part = (double)box->weights[side],
				       .whole = sums->periods,
				       .grain = period_sums_grain(sums) };
}

/* From -1 for what vanished to 1 for what is new; 0 within noise. */
static double change_of(const struct picture *picture, const struct flame_box *box)
{
	struct sampled_count after = count_of(picture, box, 0), before = count_of(picture, box, 1);
	bool as_shares = picture->graph->compares_shares && before.whole && after.whole;

	if (as_shares ? noise_explains_share(before, after) : noise_explains_count(before, after))
		return 0;
	if (as_shares)
		before.part *= after.whole / before.whole;
	return (after.part - before.part) / MAX(after.part, before.part);
}

static size_t paint_of(const struct picture *picture, const struct flame_box *box)
{
	enum flame_kind kind = box->function->kind;

	if (kind == FLAME_CUT)
		return kind;
	if (picture->graph->is_comparison)
		return change_of(picture, box) > 0   ? PAINT_MORE
		       : change_of(picture, box) < 0 ? PAINT_LESS
						     : PAINT_SAME;
	return box->weights[0] ? kind : PAINT_OFF_CPU;
}

static void put_fill(struct picture *picture, size_t id, const struct flame_box *box)
{
	struct flame_colour paint = flame_paints[id].light;

	picture->uses[id] = true;
	if (box && (id == PAINT_MORE || id == PAINT_LESS)) {
		paint.lightness +=
			(int)(FLAME_PALEST_CHANGE *
			      (flame_paints[PAINT_SAME].light.lightness - paint.lightness) *
			      (1 - fabs(change_of(picture, box))));
	} else if (box && id != PAINT_SAME) {
		struct flame_colour shade = flame_shade_of(box->function);

		paint.hue += shade.hue;
		paint.lightness += shade.lightness;
	}
	output_printf(picture->out, " fill=\"hsl(%d,%d%%,%d%%)\"", paint.hue, paint.saturation,
		      paint.lightness);
}

static void put_box(struct picture *picture, const struct flame_box *box)
{
	struct output *out = picture->out;
	double share = (double)flame_box_weight(box) / picture->whole;
	double x = MARGIN + INNER_WIDTH * (double)box->start / picture->whole;
	double width = share * INNER_WIDTH - (share * INNER_WIDTH > 2 ? 0.6 : 0);
	uint32_t row =
		picture->graph->is_inverted ? box->depth : picture->boxes.rows - 1 - box->depth;
	uint32_t y = TOP + row * ROW;
	size_t room = width > 2 * PADDING ? (size_t)(width - PADDING) / CHARACTER : 0;

	output_printf(out, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"", x, y, width,
		      ROW - 1);
	put_fill(picture, paint_of(picture, box), box);
	output_text(out, "><title>");
	put_text(out, box->function->name, SIZE_MAX);
	output_text(out, ": ");
	put_amounts(picture, box);
	if (!picture->graph->is_comparison)
		output_printf(out, ", %.2f%%", 100 * share);
	output_text(out, "</title></rect>");
	if (!picture->graph->is_comparison && box->weights[0] && box->weights[1]) {
		output_printf(out,
			      "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" class=\"o\"",
			      x, y, width * (double)box->weights[1] / (double)flame_box_weight(box),
			      ROW - 1);
		put_fill(picture, PAINT_OFF_CPU, NULL);
		output_text(out, "/>");
	}
	if (room >= 3) {
		char label[FLAME_LABEL_SIZE];

		output_printf(out, "<text x=\"%.0f\" y=\"%u\">", x + PADDING, y + ROW - 5);
		put_text(out, flame_label(box->function, room, label), room);
		output_text(out, "</text>");
	}
	output_char(out, '\n');
}

static void put_heading(const struct picture *picture)
{
	const struct flame_box *root = picture->boxes.all.items;
	struct output *out = picture->out;

	output_printf(out, "<text class=\"n\" x=\"%d\" y=\"24\"><tspan>", MARGIN);
	put_text(out, picture->graph->title, 70);
	output_text(out, "</tspan>\xe2\x80\x83"); /* an em space */
	put_text(out, picture->event->name, 40);
	output_text(out, ": ");
	put_amounts(picture, root);
	output_printf(out, ", %" PRIu64 " samples%s</text>\n", root->samples[0] + root->samples[1],
		      picture->graph->is_inverted ? ", inverted" : "");
}

static void put_legend(struct picture *picture, size_t y)
{
	struct output *out = picture->out;
	size_t x = MARGIN;

	for (size_t id = 0; id < PAINTS; id++) {
		if (!picture->uses[id] || !flame_paints[id].legend)
			continue;
		output_printf(out, "<rect x=\"%zu\" y=\"%zu\" width=\"10\" height=\"10\"", x,
			      y - 9);
		put_fill(picture, id, NULL);
		output_printf(out, "/><text class=\"n\" x=\"%zu\" y=\"%zu\">%s</text>\n", x + 14, y,
			      flame_paints[id].legend);
		x += 28 + CHARACTER * strlen(flame_paints[id].legend);
	}
	output_printf(out, "<text class=\"n\" x=\"%d\" y=\"%zu\" text-anchor=\"end\">",
		      WIDTH - MARGIN, y);
	if (picture->graph->is_comparison)
		output_printf(out, "A colour is the change in %s, a width before plus after. ",
			      picture->graph->compares_shares ? "share" : "amount");
	if (picture->boxes.omits_some)
		output_printf(out,
			      "Boxes under %u pixel%s count in their parents, but are not drawn.",
			      picture->boxes.coarseness, picture->boxes.coarseness > 1 ? "s" : "");
	output_text(out, "</text>\n");
}

static const char style[] =
	"<style>text{font:11px ui-monospace,Menlo,'DejaVu Sans Mono',monospace;fill:#1c1917;"
	"pointer-events:none}.o{pointer-events:none}"
	".n{font:12px system-ui,sans-serif;fill:#59636e}"
	"tspan{font-size:16px;font-weight:600;fill:#1f2328}#page{fill:#fff}"
	"@media(prefers-color-scheme:dark){#page{fill:#14171c}.n{fill:#9aa4b0}tspan{fill:#e6eaef}}"
	"</style>\n<rect id=\"page\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n";

struct perch_error *flame_write_svg(struct output *out, const struct flame_graph *graph)
{
	AUTO(picture_release)
	struct picture picture = { .out = out,
				   .graph = graph,
				   .event = &graph->events.items[graph->shown_event] };

	TRY(flame_lay_out(&picture.boxes, graph, 1.0 / INNER_WIDTH));
	picture.whole = (double)(flame_box_weight(picture.boxes.all.items) ?: 1);

	size_t y = TOP + (picture.boxes.rows + 1ULL) * ROW + PADDING;
	size_t height = y + graph->warnings.count * ROW + MARGIN;

	output_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		      "viewBox=\"0 0 %d %zu\">\n%s",
		      WIDTH, height, WIDTH, height, style);
	put_heading(&picture);
	vec_for_each(box, &picture.boxes.all)
		put_box(&picture, box);
	put_legend(&picture, y);
	vec_for_each(warning, &graph->warnings) {
		output_printf(out, "<text class=\"n\" x=\"%d\" y=\"%zu\"", MARGIN, y += ROW);
		if (strlen(*warning) > LONGEST_NOTE) /* its remedy comes last, so it is not cut */
			output_printf(out, " textLength=\"%d\" lengthAdjust=\"spacingAndGlyphs\"",
				      INNER_WIDTH);
		output_text(out, ">Warning: ");
		put_text(out, *warning, SIZE_MAX);
		output_text(out, "</text>\n");
	}
	output_text(out, "</svg>\n");
	return NULL;
}
