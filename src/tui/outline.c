#include "tui/outline.h"

#include "tui/branches.h"
#include "tui/pen.h"

static void forget_rows(struct outline *outline)
{
	outline->lines.count = 0;
	hierarchy_release(&outline->hierarchy);
	report_layout_release(&outline->layout);
	rows_release(&outline->rows);
}

static struct perch_error *build_rows(struct outline *outline)
{
	struct report *report = outline->report;
	struct rows_options options =
		report_rows_options(report, &report->tables.items[outline->table]);

	forget_rows(outline);
	report->options.is_relative = outline->is_relative;
	report->options.sort_event = outline->sort_event;
	/* Their depth breaks ties, so the paths are measured even when none is collected. */
	options.least_for_paths = outline->wants_paths ? 0 : UINT64_MAX;
	TRY(zoom_rows(&outline->zoom, report, options, outline->style.is_hierarchy,
		      &outline->rows));
	TRY(report_layout_init(&outline->layout, report, &outline->style, &outline->rows));
	if (!outline->layout.level_count)
		return NULL;
	return hierarchy_build(&outline->hierarchy, &outline->rows, report->columns.order.items,
			       report->columns.order.count, report->options.sort_event);
}

struct perch_error *outline_build(struct outline *outline)
{
	TRY(build_rows(outline));
	return outline_list(outline);
}

void outline_release(struct outline *outline)
{
	forget_rows(outline);
	vec_release(&outline->lines);
	map_release(&outline->folds);
	call_tree_release(&outline->tree);
	vec_release(&outline->site_marks);
	zoom_release(&outline->zoom);
}

static struct report_line row_at(const struct outline *outline, uint32_t level, uint32_t position)
{
	const struct rows *rows = outline->layout.level_count
					  ? outline->hierarchy.levels.items[level].rows
					  : &outline->rows;

	return (struct report_line){ rows, &rows->all.items[position] };
}

struct report_line outline_row(const struct outline *outline, const struct outline_line *line)
{
	return row_at(outline, line->level, line->position);
}

static bool has_level_below(const struct outline *outline, uint32_t level)
{
	return level + 1 < outline->layout.level_count;
}

static struct row_range rows_below(const struct outline *outline, uint32_t level, uint32_t position)
{
	return has_level_below(outline, level)
		       ? outline->hierarchy.levels.items[level].children[position]
		       : (struct row_range){};
}

static uint32_t position_at(const struct outline *outline, uint32_t level, uint32_t rank)
{
	return outline->layout.level_count ? outline->hierarchy.levels.items[level].order[rank]
					   : rank;
}

static bool row_matches(const struct outline *outline, uint32_t level, uint32_t position)
{
	struct report_line line = row_at(outline, level, position);
	struct row_range below = rows_below(outline, level, position);
	size_t count = line.rows->options.keys.count;

	/* A function is often named as its program is, whose rows would all match. */
	bool by_function = rows_have_site_key(&outline->rows, true);

	for (size_t i = 0; i < count; i++) {
		const struct key_value *value = line.row->values[i];

		if ((!by_function || value->key->needs_symbols || value->key->needs_lines) &&
		    text_has_search(value->text, outline->search))
			return true;
	}
	for (uint32_t i = below.first; i < below.first + below.count; i++)
		if (row_matches(outline, level + 1, position_at(outline, level + 1, i)))
			return true;
	return false;
}

static bool is_listed(const struct outline *outline, uint32_t level, uint32_t position)
{
	const struct row *row = row_at(outline, level, position).row;

	return report_row_is_large(&outline->layout, row) &&
	       row->totals[0].of[MEASURE_SAMPLES] >= outline->limits.least_samples &&
	       (!*outline->search || row_matches(outline, level, position));
}

static uint64_t id_of(struct report_line line)
{
	uint64_t id = 0;

	for (size_t i = 0; i < line.rows->options.keys.count; i++)
		id = hash_mix(id,
			      hash_bytes(line.row->values[i]->text, line.row->values[i]->length));
	return id;
}

static enum fold usual_fold(struct outline *outline, const struct outline_line *line, size_t listed)
{
	uint64_t period = outline_row(outline, line).row->totals[0].of[MEASURE_CHILDREN];
	struct call_threshold large = graph_threshold(&outline->report->options.graph,
						      outline->layout.totals.items[0].period);

	if (has_level_below(outline, line->level))
		return line->is_in_deep_fold ? FOLD_DEEP
		       : *outline->search    ? FOLD_OPEN
					     : FOLD_CLOSED;
	if (!line->is_in_deep_fold || period < large.period)
		return FOLD_CLOSED;
	outline->left_some_closed |= listed >= MOST_OPENED_LINES;
	return listed < MOST_OPENED_LINES ? FOLD_DEEP : FOLD_CLOSED;
}

static struct perch_error *list_rows(struct outline *outline, uint32_t level,
				     struct row_range range, bool is_deep, outline_lines *out);

static struct perch_error *list_row(struct outline *outline, uint32_t level, uint32_t position,
				    bool is_deep, outline_lines *out)
{
	struct report_line row = row_at(outline, level, position);
	struct outline_line line = { .kind = LINE_ROW,
				     .id = id_of(row),
				     .depth = level,
				     .fold = ' ',
				     .is_in_deep_fold = is_deep,
				     .level = level,
				     .position = position };
	bool has_rows = has_level_below(outline, level);
	enum fold fold = FOLD_CLOSED;

	if (has_rows || (outline->report->with_trees && row.row->totals[0].of[MEASURE_CHILDREN]))
		fold = branches_fold(outline, &line, usual_fold(outline, &line, out->count));
	TRY(vec_push(out, line));
	if (fold == FOLD_CLOSED)
		return NULL;
	if (has_rows)
		return list_rows(outline, level + 1, rows_below(outline, level, position),
				 fold == FOLD_DEEP, out);
	return branches_list(outline, row, &line, fold == FOLD_DEEP, out);
}

static struct perch_error *list_rows(struct outline *outline, uint32_t level,
				     struct row_range range, bool is_deep, outline_lines *out)
{
	uint64_t left = outline->limits.most_rows ?: UINT64_MAX;

	for (uint32_t i = range.first; left && i < range.first + range.count; i++) {
		uint32_t position = position_at(outline, level, i);

		if (!is_listed(outline, level, position))
			continue;
		TRY(list_row(outline, level, position, is_deep, out));
		left--;
	}
	return NULL;
}

struct perch_error *outline_list(struct outline *outline)
{
	const struct rows *top = outline->layout.level_count ? outline->hierarchy.levels.items->rows
							     : &outline->rows;

	outline->lines.count = 0;
	return list_rows(outline, 0, (struct row_range){ 0, top->all.count }, outline->is_all_open,
			 &outline->lines);
}

/* Lists the row again that @line belongs to, and leaves the others. */
static struct perch_error *relist_row(struct outline *outline, size_t line)
{
	AUTO(vec_release) outline_lines fresh = {};
	outline_lines *lines = &outline->lines;
	size_t first = line, end = line + 1;

	while (lines->items[first].kind != LINE_ROW)
		first--;
	const struct outline_line row = lines->items[first];

	while (end < lines->count && lines->items[end].depth > row.depth)
		end++;
	TRY(list_row(outline, row.level, row.position, row.is_in_deep_fold, &fresh));
	size_t after = lines->count - end;

	TRY(vec_reserve(lines, first + fresh.count + after));
	memmove(lines->items + first + fresh.count, lines->items + end, after * sizeof(row));
	memcpy(lines->items + first, fresh.items, fresh.count * sizeof(row));
	lines->count = first + fresh.count + after;
	return NULL;
}

/* Gives whether the rows must be built again, now with their paths. */
static bool want_paths(struct outline *outline)
{
	outline->wants_paths = true;
	return outline->report->with_trees && outline->rows.options.least_for_paths;
}

struct perch_error *outline_toggle(struct outline *outline, size_t line, bool is_deep)
{
	const struct outline_line *chosen = &outline->lines.items[line];

	if (chosen->fold == ' ')
		return NULL;
	NEED(map_entry(&outline->folds, chosen->id))->number = chosen->fold == '-' ? FOLD_CLOSED
							       : is_deep	   ? FOLD_DEEP
										   : FOLD_OPEN;
	return want_paths(outline) ? outline_build(outline) : relist_row(outline, line);
}

struct perch_error *outline_reset_folds(struct outline *outline)
{
	map_release(&outline->folds);
	outline->left_some_closed = false;
	outline->wants_paths = false;
	return outline->is_all_open && want_paths(outline) ? outline_build(outline)
							   : outline_list(outline);
}

struct perch_error *outline_site(const struct outline *outline, const struct outline_line *line,
				 bool names_function, const struct site **found)
{
	const struct report *report = outline->report;
	struct report_line row = outline_row(outline, line);

	*found = NULL;
	if (!line->step && !rows_have_site_key(row.rows, names_function))
		return NULL;
	for (size_t i = 0; i < report->sites.all.count && !*found; i++) {
		const struct site *site = &report->sites.all.items[i];
		bool has = line->step &&
			   report->steps.all.items[report->steps.of_site.items[i]] == line->step;

		if (!line->step)
			TRY(row_has_site(row, site, &has));
		*found = has ? site : NULL;
	}
	return NULL;
}

static bool differ_only_in_site(struct report_line a, struct report_line b)
{
	for (size_t i = 0; a.rows == b.rows && i < a.rows->options.keys.count; i++)
		if (a.row->values[i] != b.row->values[i] &&
		    a.row->values[i]->key->basis != KEY_OF_SITE)
			return false;
	return a.rows == b.rows;
}

struct perch_error *outline_find_row(const struct outline *outline, const struct outline_line *call,
				     ptrdiff_t *found)
{
	struct report_line own = outline_row(outline, call);
	const struct site *site;

	*found = -1;
	TRY(outline_site(outline, call, true, &site));
	if (!site || !rows_have_site_key(own.rows, true))
		return NULL;
	for (size_t i = 0; i < outline->lines.count && *found < 0; i++) {
		const struct outline_line *line = &outline->lines.items[i];
		bool has = false;

		if (line->kind == LINE_ROW && differ_only_in_site(own, outline_row(outline, line)))
			TRY(row_has_site(outline_row(outline, line), site, &has));
		*found = has ? (ptrdiff_t)i : -1;
	}
	return NULL;
}
