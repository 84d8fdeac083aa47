#include "analysis/diff/pairs.h"

#include "analysis/diff/binaries.h"
#include "analysis/weight_limit.h"
#include "base/text.h"
#include "symbol/stem.h"

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	struct diff_side *side = state;

	resolved_for_each(sample, batch) {
		TRY(vec_cover(&side->periods, sample->event->index));
		struct period_sums *sums = &side->periods.items[sample->event->index];

		period_sums_add(sums, sample->period);
		TRY(weight_check(sums->periods, sample->event->name));
	}
	return NULL;
}

struct analysis diff_analysis(struct diff_side *side)
{
	static const struct analysis_type type = { .add = add };

	side->histogram = histogram_analysis(&side->report.histogram);
	return (struct analysis){ .type = &type, .state = side, .next = &side->histogram };
}

void diff_side_release(struct diff_side *side)
{
	report_release(&side->report);
	vec_release(&side->periods);
}

static size_t stem_length(const struct key_value *value)
{
	const struct site *site = value->first.site;
	const struct dso *dso = site ? site->frame->dso : NULL;

	if (dso && dso->key.kind == DSO_JIT && text_equals(value->text, dso->short_name))
		return strcspn(value->text, " "); /* a process id follows */
	if (site && !site->frame->language && symbol_is_named(site->frame->symbol) &&
	    text_ends_with(value->text, site->frame->symbol->name)) {
		const char *name = site->frame->symbol->name;

		return value->length - strlen(name) + symbol_stem_length(name);
	}
	return value->length;
}

static struct perch_error *find_row(struct diff_table *table, const char **stems,
				    struct diff_row **row)
{
	size_t size = table->keys.count * sizeof(*stems);
	uint64_t hash = hash_bytes(stems, size);
	struct hash_search search = hash_search_start(&table->index, hash);

	for (uint32_t i; hash_search_next(&search, &i);) {
		*row = &table->rows.items[i];
		if (memcmp((*row)->stems, stems, size) == 0)
			return NULL;
	}
	struct diff_row added = {
		.stems = NEED(arena_copy(&table->arena, stems, size)),
		.texts = NEED(arena_new(&table->arena, const char *, table->keys.count)),
		.counts = NEED(arena_new(&table->arena, struct diff_count, table->side_count)),
	};

	TRY(vec_push(&table->rows, added));
	*row = &table->rows.items[table->rows.count - 1];
	return hash_index_add(&table->index, hash, table->rows.count - 1);
}

/* Whether @value, of a site with no name, is spelled with an address. */
static bool shows_address(const struct key_value *value)
{
	return value->key->needs_symbols && strpbrk(value->text, "[+");
}

/* *@text is what stands for @value in every recording, if its own text does not; else NULL. */
static struct perch_error *find_common_text(struct diff_table *table,
					    const struct lineages *lineages,
					    const struct key_value *value, const char **text)
{
	const struct site *site = value->first.site;
	const struct dso_builds *lineage = site ? lineage_of(lineages, site->frame->dso) : NULL;

	*text = NULL;
	if (!lineage)
		return NULL;
	if (text_equals(value->key->name, "dso") && !text_equals(value->text, lineage->name))
		*text = lineage->name;
	if (site_is_named(site) || !shows_address(value))
		return NULL;
	const char *own = site->frame->dso->short_name, *common = lineage->build->short_name;
	const char *mode = *value->text == '[' ? strstr(value->text, "] ") : NULL;
	int mode_length = mode ? (int)(mode + 2 - value->text) : 0;
	const char *rest = text_after(value->text + mode_length, own);

	if (lineage->is_rebuilt)
		*text = NEED(
			arena_printf(&table->arena, "%.*s[unknown]", mode_length, value->text));
	else if (rest && !text_equals(own, common))
		*text = NEED(arena_printf(&table->arena, "%.*s%s%s", mode_length, value->text,
					  common, rest));
	return NULL;
}

/* @stems is room for two texts for each key. */
static struct perch_error *add_row(struct diff_table *table, const struct lineages *lineages,
				   size_t side, const struct row *from, const char **stems)
{
	const char **texts = stems + table->keys.count;
	struct diff_row *row;

	for (size_t i = 0; i < table->keys.count; i++) {
		const struct key_value *value = from->values[i];
		const char *common;

		TRY(find_common_text(table, lineages, value, &common));
		texts[i] = common ?: value->text;
		stems[i] = NEED(string_pool_intern(&table->texts, texts[i],
						   common ? SIZE_MAX : stem_length(value)));
	}
	TRY(find_row(table, stems, &row));
	for (size_t i = 0; i < table->keys.count; i++)
		row->texts[i] = !row->texts[i] || text_equals(row->texts[i], texts[i]) ? texts[i]
										       : stems[i];
	row->counts[side].period += from->totals->of[MEASURE_SELF];
	row->counts[side].samples += from->totals->of[MEASURE_SAMPLES];
	return NULL;
}

static bool same_keys(struct key_list a, struct key_list b)
{
	for (size_t i = 0; i < MIN(a.count, b.count); i++)
		if (!text_equals(a.keys[i]->heading, b.keys[i]->heading))
			return false;
	return a.count == b.count;
}

static struct perch_error *add_side(struct diff_table *table, const struct lineages *lineages,
				    size_t number, const struct diff_side *side,
				    const struct report_table *from)
{
	struct rows_options options = report_rows_options(&side->report, from);
	const char **stems = NEED(arena_new(&table->arena, const char *, 2 * table->keys.count));
	AUTO(rows_release) struct rows rows = {};
	uint32_t event = from->events[0]->index;

	if (!same_keys(table->keys, from->keys))
		return error_new("sort by fields that both have", "'%s' has other fields in '%s'",
				 table->event_name, side->path);
	options.idle = NULL;
	TRY(rows_build(&rows, &options, &side->report.histogram, &side->report.sites));
	struct histogram_total total = report_total(&side->report, &rows, 0);

	table->totals[number] = (struct diff_total){
		.has_event = true,
		.count = { total.period, total.samples },
		.grain = event < side->periods.count
				 ? period_sums_grain(&side->periods.items[event])
				 : 0,
	};
	vec_for_each(row, &rows.all)
		TRY(add_row(table, lineages, number, row, stems));
	return NULL;
}

static bool same_name(const struct recorded_event *a, const struct recorded_event *b)
{
	return text_equals(a->name, b->name);
}

/* The numbers of tracepoints and of other PMUs change from boot to boot. */
static bool same_counter(const struct recorded_event *a, const struct recorded_event *b)
{
	/* The top half is a hybrid CPU's PMU, which the joined kinds of core do not have. */
	uint64_t mask = a->attr.config >> 32 && b->attr.config >> 32 ? UINT64_MAX : UINT32_MAX;

	return a->attr.type == b->attr.type && !((a->attr.config ^ b->attr.config) & mask) &&
	       (a->attr.type == PERF_TYPE_HARDWARE || a->attr.type == PERF_TYPE_SOFTWARE ||
		a->attr.type == PERF_TYPE_HW_CACHE);
}

static bool has_samples(const struct diff_side *side, const struct report_table *table)
{
	return histogram_total(&side->report.histogram, table->events[0]).samples;
}

/* @partners has an item for each of the baseline's tables. */
static void pair_events(const struct report *base, const struct report *other,
			bool (*same)(const struct recorded_event *, const struct recorded_event *),
			const struct report_table **partners, bool *is_taken)
{
	for (size_t i = 0; i < base->tables.count; i++) {
		for (size_t k = 0; !partners[i] && k < other->tables.count; k++) {
			if (is_taken[k] || !same(base->tables.items[i].events[0],
						 other->tables.items[k].events[0]))
				continue;
			partners[i] = &other->tables.items[k];
			is_taken[k] = true;
		}
	}
}

static void warn_of_lone(const struct notes *notes, const struct diff_side *side,
			 const struct report_table *table, const struct diff_side *lacking)
{
	if (has_samples(side, table))
		note(notes, NOTE_WARNING, "'%s' of '%s' is not compared with '%s', which lacks it",
		     table->events[0]->name, side->path, lacking->path);
}

static struct perch_error *match_side(diff_tables *tables, const struct lineages *lineages,
				      const struct diff_side *sides, size_t number,
				      const struct notes *notes)
{
	const struct diff_side *side = &sides[number];
	const struct report *base = &sides->report, *other = &side->report;
	AUTO(arena_release) struct arena arena = {};
	const struct report_table **partners =
		NEED(arena_new(&arena, const struct report_table *, base->tables.count));
	bool *is_taken = NEED(arena_new(&arena, bool, other->tables.count));

	pair_events(base, other, same_name, partners, is_taken);
	pair_events(base, other, same_counter, partners, is_taken);
	for (size_t i = 0; i < tables->count; i++) {
		const char *name = tables->items[i].event_name;

		if (!partners[i]) {
			warn_of_lone(notes, sides, &base->tables.items[i], side);
			continue;
		}
		if (!text_equals(name, partners[i]->events[0]->name) &&
		    has_samples(side, partners[i]))
			note(notes, NOTE_WARNING,
			     "'%s' is compared with '%s' of '%s'; they may not count the same",
			     name, partners[i]->events[0]->name, side->path);
		TRY(add_side(&tables->items[i], lineages, number, side, partners[i]));
	}
	for (size_t k = 0; k < other->tables.count; k++)
		if (!is_taken[k])
			warn_of_lone(notes, side, &other->tables.items[k], sides);
	return NULL;
}

static void table_release(struct diff_table *table)
{
	vec_release(&table->rows);
	hash_index_release(&table->index);
	string_pool_release(&table->texts);
	arena_release(&table->arena);
}

static bool compares_anything(const struct diff_table *table)
{
	for (size_t i = 1; i < table->side_count; i++)
		if (table->totals[i].has_event &&
		    (table->totals[i].count.samples || table->totals[0].count.samples))
			return true;
	return false;
}

struct perch_error *diff_tables_build(diff_tables *tables, const struct diff_side *sides,
				      size_t side_count, const struct notes *notes)
{
	AUTO(lineages_release) struct lineages lineages = {};
	size_t kept = 0;

	TRY(lineages_find(&lineages, sides, side_count, notes));
	vec_for_each(from, &sides->report.tables) {
		TRY(vec_push(tables, (struct diff_table){ .event_name = from->events[0]->name,
							  .is_time = report_counts_time(
								  &sides->report, from->events[0]),
							  .keys = from->keys,
							  .side_count = side_count }));
		struct diff_table *table = &tables->items[tables->count - 1];

		table->totals = NEED(arena_new(&table->arena, struct diff_total, side_count));
		TRY(add_side(table, &lineages, 0, sides, from));
	}
	for (size_t i = 1; i < side_count; i++)
		TRY(match_side(tables, &lineages, sides, i, notes));
	vec_for_each(table, tables) {
		if (compares_anything(table))
			tables->items[kept++] = *table;
		else
			table_release(table);
	}
	tables->count = kept;
	return NULL;
}

void diff_tables_release(diff_tables *tables)
{
	vec_for_each(table, tables)
		table_release(table);
	vec_release(tables);
}
