#include "analysis/rows.h"

#include "base/trie.h"

/*
 * A row is found by two tuples of key values. Its "head" has the keys that are the same all along
 * a stack, such as comm, and its "spot" those that look at a site, such as dso and symbol. Each
 * tuple is a node in a trie of value numbers. Numbers in the builder's arrays are kept plus one, so
 * that zero means "not yet".
 */
enum {
	LEFT_OUT = UINT32_MAX
};

/* All that a step along a path touches of its row, in one place. */
struct row_state {
	uint32_t head;
	uint32_t last_visit; /* so that a function that recurses counts once */
	/* So far in this walk over an event's entries. */
	uint32_t path_count, depth;
	uint64_t children, latency;
};

/* A site's row under the head that it was last met with. */
struct site_memo {
	uint32_t head, row; /* the head plus one */
};

struct rows_builder {
	struct rows *rows;
	struct key_scope *scope;
	struct trie heads, spots;
	uint32_t *head_of_context, *spot_of_site, *first_row_of_spot;
	struct site_memo *memo_of_site;
	uint8_t *parent_match_of_site;
	struct map later_rows;
	VEC(struct row_state) states;
	uint32_t visit;
	bool fills_paths; /* the second walk over the entries */
};

static void builder_release(struct rows_builder *builder)
{
	trie_release(&builder->heads);
	trie_release(&builder->spots);
	map_release(&builder->later_rows);
	vec_release(&builder->states);
	free(builder->head_of_context);
	free(builder->spot_of_site);
	free(builder->memo_of_site);
	free(builder->first_row_of_spot);
	free(builder->parent_match_of_site);
}

static const struct site *find_parent(struct rows_builder *builder, const struct site_path *path)
{
	const struct rows *rows = builder->rows;

	for (uint32_t i = 0; i < path->depth; i++) {
		site_id id = path->sites[rows->options.callers_first ? path->depth - 1 - i : i];
		const struct site *site = &rows->sites->all.items[id];
		uint8_t *match = &builder->parent_match_of_site[id];

		if (!*match)
			*match = 1 + site_matches(site, rows->options.parent);
		if (*match - 1)
			return site;
	}
	return NULL;
}

static struct perch_error *find_head(struct rows_builder *builder,
				     const struct histogram_context *context,
				     const struct site *parent, uint32_t *head)
{
	const struct rows *rows = builder->rows;

	*head = 0;
	for (size_t i = 0; i < rows->options.keys.count; i++) {
		const struct key *key = rows->options.keys.keys[i];
		struct key_subject subject = { .task = context->task,
					       .number = histogram_number(rows->histogram, context,
									  key),
					       .site = parent };
		const struct key_value *value;

		if (key->basis == KEY_OF_SITE)
			continue;
		if (key->basis == KEY_OF_FRAME)
			subject.site = &rows->sites->all.items[subject.number];
		TRY(key_value_of(builder->scope, key, &subject, &value));
		TRY(trie_descend(&builder->heads, head, value->number));
	}
	return NULL;
}

static struct perch_error *head_of_entry(struct rows_builder *builder,
					 const struct histogram_entry *entry,
					 const struct site_path *path, uint32_t *head)
{
	const struct rows *rows = builder->rows;
	const struct histogram_context *context = &rows->histogram->contexts.items[entry->context];
	uint32_t *known = &builder->head_of_context[entry->context];

	if (rows->options.parent) {
		const struct site *parent = find_parent(builder, path);

		*head = LEFT_OUT;
		if (!parent && rows->options.only_with_parent)
			return NULL;
		return find_head(builder, context, parent, head);
	}
	if (!*known) {
		TRY(find_head(builder, context, NULL, head));
		*known = *head + 1;
	}
	*head = *known - 1;
	return NULL;
}

/* The mark of a cut stack has a name, but no dso or line. */
static bool shows_functions(const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->keys[i]->basis == KEY_OF_SITE && keys->keys[i]->needs_symbols &&
		    !keys->keys[i]->needs_lines)
			return true;
	return false;
}

static struct perch_error *find_spot(struct rows_builder *builder, site_id id)
{
	const struct rows_options *options = &builder->rows->options;
	struct key_subject subject = { .site = &builder->rows->sites->all.items[id] };
	uint32_t spot = 0;

	builder->spot_of_site[id] = LEFT_OUT;
	if (subject.site->frame->marks_cut && !shows_functions(&options->keys))
		return NULL;
	if (options->function_part &&
	    !strstr(site_function(subject.site) ?: "", options->function_part))
		return NULL;
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct key_value *value;

		if (options->keys.keys[i]->basis != KEY_OF_SITE)
			continue;
		TRY(key_value_of(builder->scope, options->keys.keys[i], &subject, &value));
		TRY(trie_descend(&builder->spots, &spot, value->number));
	}
	builder->spot_of_site[id] = spot + 1;
	return NULL;
}

static struct perch_error *add_row(struct rows_builder *builder, uint32_t head, uint32_t spot)
{
	struct rows *rows = builder->rows;
	const struct key_list *keys = &rows->options.keys;
	struct row row = {
		.values = NEED(arena_new(&rows->arena, const struct key_value *, keys->count)),
		.totals =
			NEED(arena_new(&rows->arena, struct row_totals, rows->options.event_count)),
	};

	TRY(vec_push(&builder->states, (struct row_state){ .head = head }));
	for (size_t i = keys->count; i--;) {
		bool is_of_site = keys->keys[i]->basis == KEY_OF_SITE;
		struct trie_node last = is_of_site ? builder->spots.nodes.items[spot]
						   : builder->heads.nodes.items[head];

		row.values[i] = builder->scope->values.items[last.label];
		*(is_of_site ? &spot : &head) = last.parent;
	}
	return vec_push(&rows->all, row);
}

static struct perch_error *find_later_row(struct rows_builder *builder, uint32_t head,
					  uint32_t spot, uint32_t *row)
{
	uint64_t key = (uint64_t)head << 32 | spot;
	struct map_entry *entry = map_find(&builder->later_rows, key);

	if (!entry) {
		entry = NEED(map_entry(&builder->later_rows, key));
		entry->number = builder->states.count;
		TRY(add_row(builder, head, spot));
	}
	*row = entry->number;
	return NULL;
}

/* Most spots have one row, which is found with no hashing. */
static inline struct perch_error *find_row_of_spot(struct rows_builder *builder, uint32_t head,
						   uint32_t spot, uint32_t *row)
{
	uint32_t *first = &builder->first_row_of_spot[spot];

	if (unlikely(!*first)) {
		TRY(add_row(builder, head, spot));
		*first = builder->states.count;
	}
	*row = *first - 1;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the row has been added */
	if (builder->states.items[*row].head == head)
		return NULL;
	return find_later_row(builder, head, spot, row);
}

static inline struct perch_error *find_row(struct rows_builder *builder, uint32_t head,
					   site_id site, uint32_t *row)
{
	struct site_memo *memo = &builder->memo_of_site[site];

	if (unlikely(memo->head != head + 1)) {
		if (!builder->spot_of_site[site])
			TRY(find_spot(builder, site));
		*memo = (struct site_memo){ head + 1, LEFT_OUT };
		if (builder->spot_of_site[site] != LEFT_OUT)
			TRY(find_row_of_spot(builder, head, builder->spot_of_site[site] - 1,
					     &memo->row));
	}
	*row = memo->row;
	return NULL;
}

/* One entry on its way to its rows. */
struct share {
	const struct histogram_entry *entry;
	const struct histogram_traits *traits;
	uint64_t latency;
	uint32_t depth;
};

static void add_self(struct row_totals *totals, const struct share *share, unsigned cpumode)
{
	static const enum measure measure_of_mode[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = MEASURE_KERNEL,
		[PERF_RECORD_MISC_USER] = MEASURE_USER,
		[PERF_RECORD_MISC_GUEST_KERNEL] = MEASURE_GUEST_KERNEL,
		[PERF_RECORD_MISC_GUEST_USER] = MEASURE_GUEST_USER,
	};
	const struct histogram_entry *entry = share->entry;
	enum measure by_mode = measure_of_mode[cpumode & PERF_RECORD_MISC_CPUMODE_MASK];

	totals->of[MEASURE_SELF] += entry->period;
	totals->of[MEASURE_SAMPLES] += entry->samples;
	totals->of[MEASURE_LATENCY] += share->latency;
	for (size_t i = 0; i < WEIGHT_COUNT; i++)
		totals->of[MEASURE_WEIGHTS + i] += share->traits->weights[i] * entry->samples;
	if (by_mode != MEASURE_SELF)
		totals->of[by_mode] += entry->period;
}

/* @skipped steps of the path, in the tree's order, come before the row's. */
static inline void give(struct rows_builder *builder, const struct share *share, uint32_t number,
			uint32_t skipped)
{
	struct rows *rows = builder->rows;
	struct row_state *state = &builder->states.items[number];
	bool is_first = state->last_visit != builder->visit;

	if (builder->fills_paths && is_first && rows->all.items[number].paths)
		rows->all.items[number].paths[state->path_count] =
			(struct row_path){ share->entry - rows->histogram->table.entries.items,
					   skipped };
	/* With no branch, as recursion is hard to predict. */
	state->last_visit = builder->visit;
	state->children += is_first * share->entry->period;
	state->latency += is_first * share->latency;
	state->path_count += is_first;
	state->depth = MAX(state->depth, share->depth - skipped);
}

/* After the entries of the event at position @member. */
static void end_walk(struct rows_builder *builder, size_t member)
{
	vec_for_each(state, &builder->states) {
		struct row *row = &builder->rows->all.items[state - builder->states.items];

		row->totals[member].of[MEASURE_CHILDREN] = state->children;
		row->totals[member].of[MEASURE_CHILDREN_LATENCY] = state->latency;
		if (builder->rows->options.with_paths && !member) {
			row->path_count = state->path_count;
			row->depth = state->depth;
		}
		*state = (struct row_state){ .head = state->head };
	}
}

static struct perch_error *walk_entry(struct rows_builder *builder,
				      const struct histogram_entry *entry, uint32_t member)
{
	struct rows *rows = builder->rows;
	struct site_path path = {};
	uint32_t head, row;

	if (rows->histogram->options.with_stacks)
		path = rows->sites->paths.items[entry->stack];
	TRY(head_of_entry(builder, entry, &path, &head));
	if (head == LEFT_OUT)
		return NULL;
	const struct histogram_traits *traits =
		&rows->histogram->contexts.items[entry->context].traits;
	struct share share = { .entry = entry,
			       .traits = traits,
			       .latency = latency_of(entry->period, traits->parallelism),

			       .depth = path.depth };

	builder->visit++;
	TRY(find_row(builder, head, path.is_trimmed ? path.sites[0] : entry->leaf, &row));
	if (row != LEFT_OUT)
		give(builder, &share, row, 0);
	if (row != LEFT_OUT && !builder->fills_paths) {
		unsigned cpumode = rows->sites->all.items[entry->leaf].frame->cpumode;

		add_self(&rows->all.items[row].totals[member], &share, cpumode);
		add_self(&rows->sums[member], &share, cpumode);
	}
	for (uint32_t i = 0; rows->options.with_children && i < path.depth; i++) {
		TRY(find_row(builder, head,
			     path.sites[rows->options.callers_first ? path.depth - 1 - i : i],
			     &row));
		if (row != LEFT_OUT)
			give(builder, &share, row, i);
	}
	return NULL;
}

static struct perch_error *walk_entries(struct rows_builder *builder)
{
	const struct rows_options *options = &builder->rows->options;
	const struct histogram *histogram = builder->rows->histogram;

	for (size_t member = 0; member < (builder->fills_paths ? 1 : options->event_count);
	     member++) {
		struct entry_list list = histogram_entries_of(histogram, options->events[member]);

		for (size_t i = 0; i < list.count; i++) {
			const struct histogram_entry *entry =
				&histogram->table.entries.items[list.numbers ? list.numbers[i] : i];

			if (!options->admits || options->admits(options->context, entry))
				TRY(walk_entry(builder, entry, member));
		}
		if (!builder->fills_paths)
			end_walk(builder, member);
	}
	return NULL;
}

/* The idle row's spot, or else its head. */
static struct perch_error *find_idle_half(struct rows_builder *builder, bool is_spot, uint64_t time,
					  uint32_t *half)
{
	const struct rows_options *options = &builder->rows->options;

	*half = 0;
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct key *key = options->keys.keys[i];
		const struct key_value *value;

		if ((key->basis == KEY_OF_SITE) != is_spot)
			continue;
		TRY(key == key_of_time && options->is_idle_by_time
			    ? key_value_of(builder->scope, key,
					   &(struct key_subject){ .number = time }, &value)
			    : key_value_of_idle(builder->scope, key, &value));
		TRY(trie_descend(is_spot ? &builder->spots : &builder->heads, half, value->number));
	}
	return NULL;
}

static struct perch_error *add_idle(struct rows_builder *builder, const struct idle_part *part)
{
	struct rows *rows = builder->rows;
	uint32_t head, spot, row;

	TRY(find_idle_half(builder, false, part->time, &head));
	TRY(find_idle_half(builder, true, part->time, &spot));
	TRY(find_row_of_spot(builder, head, spot, &row));
	for (size_t i = 0; i < rows->options.event_count; i++) {
		uint64_t latency = idle_latency(
			rows->options.idle, part->length,
			histogram_total(rows->histogram, rows->options.events[i]).latency);

		rows->all.items[row].totals[i].of[MEASURE_LATENCY] += latency;
		rows->all.items[row].totals[i].of[MEASURE_CHILDREN_LATENCY] += latency;
		rows->sums[i].of[MEASURE_LATENCY] += latency;
	}
	return NULL;
}

static struct perch_error *collect_paths(struct rows_builder *builder)
{
	struct rows *rows = builder->rows;

	vec_for_each(row, &rows->all)
		if (row->totals[0].of[MEASURE_CHILDREN] >= rows->options.least_for_paths)
			row->paths =
				NEED(arena_new(&rows->arena, struct row_path, row->path_count));
	builder->fills_paths = true;
	return walk_entries(builder);
}

struct perch_error *rows_build(struct rows *rows, const struct rows_options *options,
			       const struct histogram *histogram, const struct sites *sites)
{
	AUTO(builder_release)
	struct rows_builder builder = { .rows = rows, .scope = histogram->scope };

	*rows = (struct rows){ .options = *options, .histogram = histogram, .sites = sites };
	rows->sums = NEED(arena_new(&rows->arena, struct row_totals, options->event_count));
	/* calloc() costs only the pages that are used, and one event of many uses few. */
	builder.head_of_context = NEED(calloc(histogram->contexts.count + 1, sizeof(uint32_t)));
	builder.spot_of_site = NEED(calloc(sites->all.count + 1, sizeof(uint32_t)));
	builder.first_row_of_spot =
		NEED(calloc((sites->all.count + 1) * options->keys.count + 1, sizeof(uint32_t)));
	builder.memo_of_site = NEED(calloc(sites->all.count + 1, sizeof(struct site_memo)));
	builder.parent_match_of_site = NEED(calloc(sites->all.count + 1, sizeof(uint8_t)));
	TRY(trie_init(&builder.heads));
	TRY(trie_init(&builder.spots));
	TRY(walk_entries(&builder));
	if (options->idle && !options->admits)
		vec_for_each(part, &options->idle->parts)
			TRY(add_idle(&builder, part));
	if (!options->with_paths || options->least_for_paths == UINT64_MAX)
		return NULL;
	return collect_paths(&builder);
}

void rows_release(struct rows *rows)
{
	vec_release(&rows->all);
	arena_release(&rows->arena);
}
