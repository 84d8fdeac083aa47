#include "output/annotation_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/percent.h"
#include "output/report_text.h"

#define FAINT "\033[2m"
#define STRONG "\033[1m"
#define SOURCE "\033[36m"
#define CAVEAT "\033[33m"

enum {
	SHARE_WIDTH = 8,
	PERIOD_WIDTH = 12,
	LONGEST_RULE = 100
};

struct annotation_page {
	struct output *out;
	const struct annotation *annotation;
	const struct hits *hits;
	const struct annotation_style *style;
	int figure_width, address_width;
	size_t most_bytes;
	VEC(bool) is_shown; /* for each line */
	struct output scratch;
};

static void page_release(struct annotation_page *page)
{
	vec_release(&page->is_shown);
	output_release(&page->scratch);
}

static void begin_colour(const struct annotation_page *page, const char *colour)
{
	if (page->style->in_colour && colour)
		output_text(page->out, colour);
}

static void end_colour(const struct annotation_page *page, const char *colour)
{
	begin_colour(page, colour ? "\033[m" : NULL);
}

static double share_of(const struct annotation_page *page, const struct hit_count *counts,
		       size_t event)
{
	const struct annotation_style *style = page->style;
	struct hit_count all =
		(style->is_global ? page->hits->totals : page->annotation->counts)[event];

	if (!counts)
		return 0;
	return style->counts_samples ? percent_of(counts[event].samples, all.samples)
				     : percent_of(counts[event].period, all.period);
}

static void print_figures(const struct annotation_page *page, const struct hit_count *counts)
{
	for (size_t i = 0; i < page->annotation->event_count; i++) {
		struct hit_count count = counts ? counts[i] : (struct hit_count){};
		double share = share_of(page, counts, i);
		const char *colour = count.samples ? percent_colour(share) : FAINT;

		begin_colour(page, colour);
		output_char(page->out, ' ');
		if (page->style->shows_period || page->style->shows_samples)
			output_decimal(page->out,
				       page->style->shows_period ? count.period : count.samples,
				       page->figure_width - 1, ' ');
		else
			output_printf(page->out, "%*.2f", page->figure_width - 1, share);
		end_colour(page, colour);
	}
}

static int margin_of(const struct annotation_page *page)
{
	return page->figure_width * (int)page->annotation->event_count;
}

static void start_remark(const struct annotation_page *page, const char *colour)
{
	output_repeat(page->out, ' ', margin_of(page));
	output_text(page->out, " : ");
	begin_colour(page, colour);
}

static void end_line(const struct annotation_page *page, const char *colour)
{
	end_colour(page, colour);
	output_char(page->out, '\n');
}

static void print_file_and_line(struct output *out, const struct source_location *location,
				bool with_folders)
{
	const char *file = location->file ?: "??";

	output_masked(out, "%s:%" PRIu32, with_folders ? file : basename(file), location->line);
}

void annotation_print_location(struct output *out, const struct annotation *annotation,
			       const struct annotation_line *line, bool with_folders)
{
	const struct source_location *location = line->locations.items;
	size_t count = line->locations.count;

	if (!count)
		return;
	bool names_file = !*line->text || !text_equals(location->file, annotation->home);

	if (names_file)
		print_file_and_line(out, location, with_folders);
	if (count == 1)
		return;
	output_masked(out, "%sin %s, inlined at ", names_file ? ", " : "",
		      location->function ?: "??");
	print_file_and_line(out, &location[count - 1], with_folders);
}

static void print_source(struct annotation_page *page, const struct annotation_line *line)
{
	struct output *out = page->out;

	page->scratch.size = 0;
	annotation_print_location(&page->scratch, page->annotation, line,
				  page->style->with_folders);
	start_remark(page, SOURCE);
	if (*line->text)
		output_printf(out, "%-4" PRIu32 " %s", line->locations.items->line, line->text);
	if (*line->text && page->scratch.size) {
		begin_colour(page, FAINT);
		output_text(out, "   // ");
	}
	if (!line->locations.count)
		output_text(out, "(no line)");
	output_bytes(out, page->scratch.data, page->scratch.size);
	end_line(page, SOURCE);
}

static void print_instruction(const struct annotation_page *page,
			      const struct annotation_line *line)
{
	struct output *out = page->out;

	print_figures(page, line->counts);
	output_text(out, " :   ");
	begin_colour(page, line->is_target ? STRONG : FAINT);
	output_hex(out, line->address, page->address_width, ' ');
	output_char(out, ':');
	end_colour(page, FAINT);
	output_text(out, "   ");
	for (size_t i = 0; i < page->most_bytes; i++) {
		if (i < line->bytes.size)
			output_hex(out, line->bytes.data[i], 2, '0');
		output_repeat(out, ' ', i < line->bytes.size ? 1 : 3);
	}
	output_text(out, line->text);
	output_char(out, '\n');
}

static int location_width(const struct source_location *location, bool with_folders)
{
	return snprintf(NULL, 0, "%s:%" PRIu32,
			with_folders ? location->file : basename(location->file), location->line);
}

static void print_sums(const struct annotation_page *page, const annotation_sums *sums)
{
	struct output *out = page->out;
	bool with_folders = page->style->with_folders;
	int width = 0;

	vec_for_each(sum, sums)
		if (sum->location)
			width = MAX(width, location_width(sum->location, with_folders));
	vec_for_each(sum, sums) {
		print_figures(page, sum->counts);
		output_char(out, ' ');
		if (sum->location)
			print_file_and_line(out, sum->location, with_folders);
		else
			output_text(out, "(no line)");
		const char *text = *sum->text || !sum->location ? sum->text : sum->location->function ?: "";

		if (sum->location && *text)
			output_repeat(out, ' ',
				      width + 3 - location_width(sum->location, with_folders));
		output_line(out, "%s%s", *text && !*sum->text ? "in " : "", text);
	}
	output_char(out, '\n');
}

static void print_summary(const struct annotation_page *page)
{
	const struct annotation *annotation = page->annotation;

	output_line(page->out, "Sorted summary for file %s", annotation->dso->long_name);
	output_text(page->out, "----------------------------------------------\n\n");
	print_sums(page, &annotation->sums);
	if (!annotation->call_sums.count)
		return;
	output_text(page->out, "With inlined code counted at its call:\n\n");
	print_sums(page, &annotation->call_sums);
}

static void print_title(struct annotation_page *page, const struct report_table *table)
{
	const struct annotation_style *style = page->style;
	const struct annotation *annotation = page->annotation;
	struct output *title = &page->scratch;
	uint64_t samples = 0;

	for (size_t i = 0; i < annotation->event_count; i++)
		samples += annotation->counts[i].samples;
	output_printf(title, " %-*s|\tSource code & Disassembly of ", margin_of(page),
		      style->shows_period    ? "Period"
		      : style->shows_samples ? "Samples"
					     : "Percent");
	output_masked(title, "%s for ",
		      style->with_folders ? annotation->dso->long_name
					  : annotation->dso->short_name);
	report_print_events(title, table);
	output_printf(title, " (%" PRIu64 " samples, percent: %s %s)\n", samples,
		      style->is_global ? "global" : "local",
		      style->counts_samples ? "hits" : "period");
	output_bytes(page->out, title->data, title->size);
	output_repeat(page->out, '-', MIN((ptrdiff_t)title->size + 4, LONGEST_RULE));
	output_char(page->out, '\n');
}

static void print_caveat(const struct annotation_page *page, const char *opening, const char *text)
{
	start_remark(page, CAVEAT);
	output_masked(page->out, "! %s%s", opening, text);
	end_line(page, CAVEAT);
}

static void print_heading(const struct annotation_page *page)
{
	const struct annotation *annotation = page->annotation;
	struct output *out = page->out;

	start_remark(page, STRONG);
	output_masked(out, "%016" PRIx64 " <%s>:", annotation->address, annotation->symbol->name);
	end_line(page, STRONG);
	start_remark(page, NULL);
	for (size_t i = 0; i < annotation->event_count; i++)
		output_printf(
			out, "%s%.2f%%", i ? ", " : "",
			percent_of(annotation->counts[i].period, page->hits->totals[i].period));
	output_text(out, " of the recording");
	if (*annotation->home)
		output_masked(out, ", from %s", annotation->home);
	end_line(page, NULL);
	if (annotation->why_no_code)
		print_caveat(page, "there are no instructions: ", annotation->why_no_code);
	vec_for_each(caveat, &annotation->caveats)
		print_caveat(page, "", *caveat);
	output_printf(out, "%*s\n", margin_of(page) + 2, ":");
}

/* Marks the instructions that are near enough after one with samples, or before. */
static void mark_near(struct annotation_page *page, bool is_backwards)
{
	size_t count = page->annotation->lines.count;
	uint64_t left = 0;

	for (size_t step = 0; step < count; step++) {
		size_t i = is_backwards ? count - 1 - step : step;
		const struct annotation_line *line = &page->annotation->lines.items[i];

		if (line->kind != ANNOTATION_INSTRUCTION)
			continue;
		page->is_shown.items[i] |= line->counts || left || !page->style->folds;
		left = line->counts ? page->style->context : left - (left > 0);
	}
}

static void print_gap(const struct annotation_page *page, size_t count)
{
	if (!count)
		return;
	start_remark(page, FAINT);
	output_printf(page->out, "  ... %zu instruction%s with no samples", count,
		      count == 1 ? "" : "s");
	end_line(page, FAINT);
}

static void print_lines(struct annotation_page *page)
{
	const struct annotation_line *source = NULL;
	size_t hidden = 0;

	for (size_t i = 0; i < page->annotation->lines.count; i++) {
		const struct annotation_line *line = &page->annotation->lines.items[i];

		if (line->kind == ANNOTATION_SOURCE) {
			source = line;
		} else if (!page->is_shown.items[i]) {
			hidden++;
		} else {
			print_gap(page, hidden);
			hidden = 0;
			if (source)
				print_source(page, TAKE(source));
			print_instruction(page, line);
		}
	}
	print_gap(page, hidden);
}

static struct perch_error *lay_out(struct annotation_page *page)
{
	const struct annotation *annotation = page->annotation;

	page->figure_width = page->style->shows_period ? PERIOD_WIDTH : SHARE_WIDTH;
	TRY(vec_resize(&page->is_shown, annotation->lines.count));
	mark_near(page, false);
	mark_near(page, true);
	vec_for_each(line, &annotation->lines) {
		int digits = (64 - __builtin_clzll(line->address | 1) + 3) / 4;

		page->address_width = MAX(page->address_width, digits);
		if (page->style->with_bytes)
			page->most_bytes = MAX(page->most_bytes, line->bytes.size);
	}
	return NULL;
}

struct perch_error *annotation_print(struct output *out, const struct annotation *annotation,
				     const struct hits *hits, const struct report_table *table,
				     const struct annotation_style *style)
{
	AUTO(page_release)
	struct annotation_page page = { .out = out,
					.annotation = annotation,
					.hits = hits,
					.style = style,
					.scratch = output_to(OUTPUT_TO_MEMORY) };

	TRY(lay_out(&page));
	if (style->with_summary && annotation->sums.count)
		print_summary(&page);
	print_title(&page, table);
	print_heading(&page);
	print_lines(&page);
	output_char(out, '\n');
	return output_flush(&page.scratch);
}
