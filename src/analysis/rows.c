#include "analysis/rows.h"

#include "analysis/row_plan.h"
#include "base/memory.h"
#include "base/pool.h"

/*
 * Each worker walks one part of the plan's entries, and makes rows of its own. Parts share a head
 * only where they meet, and those rows are then added up. A second walk lists the rows' paths.
 */
enum {
	LEAST_STEPS = 1 << 16, /* that are worth a thread */
	STEPS_PER_SPOT = 64,   /* a part's rows then take less memory than its stacks */
	SHARES_AT_ONCE = 32
};

/* All that a step along a path touches of its row. It is zero between runs. */
struct spot_state {
	struct row_path_tail tail; /* also so that a function that recurses counts once */
	uint32_t path_count, depth;
	uint64_t children, latency;
	union {
		size_t path_bytes;
		uint8_t *next_path; /* in the second walk; NULL if the row gets none */
	};
};

struct part_row {
	struct row row;
	uint32_t head, spot;
	uint32_t whole; /* the position of the row that it is added to */
	size_t path_bytes;
};

/* Finds the rows of one head after another. A zeroed one has none, and needs of_spot. */
struct row_finder {
	uint32_t head, first_of_head;
	uint32_t *of_spot; /* the position of its latest row, plus one */
};

struct rows_part {
	size_t first, end; /* in the plan's entries */
	VEC(struct part_row) rows;
	struct row_finder finder;
	struct spot_state *states;
	VEC(uint32_t) met; /* the spots of this run */
	struct row_totals *sums;
	struct arena arena;
};

struct rows_builder {
	struct rows *rows;
	struct row_plan plan;
	struct row_finder finder;
	VEC(struct rows_part) parts;
};

static void builder_release(struct rows_builder *builder)
{
	vec_for_each(part, &builder->parts) {
		vec_release(&part->rows);
		vec_release(&part->met);
		free(part->finder.of_spot);
		free(part->states);
		builder->rows->arenas.items[part - builder->parts.items] = part->arena;
	}
	vec_release(&builder->parts);
	free(builder->finder.of_spot);
	row_plan_release(&builder->plan);
}

/* Gives @count, the number of rows so far, if the caller has to add it. */
static uint32_t find_row(struct row_finder *finder, uint32_t head, uint32_t spot, uint32_t count)
{
	if (finder->head != head) {
		finder->head = head;
		finder->first_of_head = count;
	}
	if (finder->of_spot[spot] <= finder->first_of_head)
		finder->of_spot[spot] = count + 1;
	return finder->of_spot[spot] - 1;
}

static struct perch_error *new_row(const struct rows *rows, struct arena *arena, struct row *row)
{
	*row = (struct row){
		.values =
			NEED(arena_new(arena, const struct key_value *, rows->options.keys.count)),
		.totals = NEED(arena_new(arena, struct row_totals, rows->options.event_count)),
	};
	return NULL;
}

/* The first time in a run. */
static NEVER_INLINE struct perch_error *meet_spot(const struct rows_builder *builder,
						  struct rows_part *part, uint32_t head,
						  uint32_t spot)
{
	struct part_row added = { .head = head, .spot = spot };

	if (spot == NO_SPOT)
		return NULL;
	TRY(vec_push(&part->met, spot));
	if (find_row(&part->finder, head, spot, part->rows.count) < part->rows.count)
		return NULL;
	TRY(new_row(builder->rows, &part->arena, &added.row));
	return vec_push(&part->rows, added);
}

static struct part_row *row_of_spot(const struct rows_part *part, uint32_t spot)
{
	return &part->rows.items[part->finder.of_spot[spot] - 1];
}

/* One entry on its way to its rows. */
struct share {
	const struct histogram_entry *entry;
	uint32_t number, own_spot;
	unsigned cpumode;
	struct site_path path;
	const struct histogram_traits *traits;
	uint64_t period, latency;
};

/* In short loops, so that their cache misses overlap. */
static void find_shares(const struct rows_builder *builder, const struct rows_part *part,
			size_t first, size_t count, struct share *shares)
{
	const struct rows *rows = builder->rows;
	const struct histogram *histogram = rows->histogram;

	for (size_t i = 0; i < count; i++) {
		shares[i].number = entry_list_at(builder->plan.entries, first + i);
		shares[i].entry = &histogram->table.entries.items[shares[i].number];
		PREFETCH(shares[i].entry);
	}
	for (struct share *share = shares; share < shares + count; share++) {
		share->path = rows_path_of(rows, share->entry);
		share->own_spot = builder->plan.spot_of_site[own_site(rows, share->entry)];
		PREFETCH(&rows->sites->all.items[share->entry->leaf]);
	}
	for (struct share *share = shares; share < shares + count; share++) {
		PREFETCH(share->path.sites);
		PREFETCH(&part->states[share->own_spot]);
		share->cpumode = rows->sites->all.items[share->entry->leaf].frame->cpumode;
		share->traits = &histogram->contexts.items[share->entry->context].traits;
		share->period = share->entry->period;
		share->latency = latency_of(share->period, share->traits->parallelism);
	}
}

static void add_self(struct row_totals *totals, const struct share *share)
{
	static const enum measure measure_of_mode[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = MEASURE_KERNEL,
		[PERF_RECORD_MISC_USER] = MEASURE_USER,
		[PERF_RECORD_MISC_GUEST_KERNEL] = MEASURE_GUEST_KERNEL,
		[PERF_RECORD_MISC_GUEST_USER] = MEASURE_GUEST_USER,
	};
	const struct histogram_entry *entry = share->entry;
	enum measure by_mode = measure_of_mode[share->cpumode & PERF_RECORD_MISC_CPUMODE_MASK];

	totals->of[MEASURE_SELF] += entry->period;
	totals->of[MEASURE_SAMPLES] += entry->samples;
	totals->of[MEASURE_LATENCY] += share->latency;
	for (size_t i = 0; i < WEIGHT_COUNT; i++)
		totals->of[MEASURE_WEIGHTS + i] += share->traits->weights[i] * entry->samples;
	if (by_mode != MEASURE_SELF)
		totals->of[by_mode] += entry->period;
}

static void add_selves(struct rows_part *part, uint32_t member, const struct share *shares,
		       size_t count)
{
	struct row_totals *totals[SHARES_AT_ONCE], nowhere = {};

	for (size_t i = 0; i < count; i++) {
		totals[i] = shares[i].own_spot == NO_SPOT
				    ? &nowhere
				    : &row_of_spot(part, shares[i].own_spot)->row.totals[member];
		PREFETCH(totals[i]);
		PREFETCH(&totals[i]->of[MEASURE_COUNT - 1]);
	}
	for (size_t i = 0; i < count; i++)
		add_self(totals[i], &shares[i]);
}

void row_totals_add(struct row_totals *totals, const struct row_totals *more)
{
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		totals->of[i] += more->of[i];
}

enum walk {
	WALK_TOTALS,
	WALK_MEASURES_PATHS, /* as well as totals */
	WALK_LISTS_PATHS
};

/* @skipped steps of the path, in the tree's order, come before the row's. */
static inline void give(struct spot_state *state, const struct share *share, uint32_t skipped,
			enum walk walk)
{
	struct row_path path = { share->number, skipped };
	struct row_path_tail tail = state->tail;

	if (tail.next_entry == share->number + 1)
		return;
	state->tail = (struct row_path_tail){ share->number + 1, skipped };
	if (walk == WALK_LISTS_PATHS) {
		if (state->next_path)
			state->next_path = row_path_put(state->next_path, path, tail);
		return;
	}
	state->children += share->period;
	state->latency += share->latency;
	if (walk == WALK_MEASURES_PATHS) {
		state->path_count++;
		state->path_bytes += row_path_size(path, tail);
		state->depth = MAX(state->depth, share->path.depth - skipped);
	}
}

/* These are inlined, so that each kind of walk has a loop of its own. */
static ALWAYS_INLINE struct perch_error *walk_path(const struct rows_builder *builder,
						   struct rows_part *part, uint32_t head,
						   struct share share, enum walk walk)
{
	const struct rows_options *options = &builder->rows->options;
	const uint32_t *spot_of_site = builder->plan.spot_of_site;
	uint32_t depth = options->with_children ? share.path.depth : 0;
	ptrdiff_t direction = options->callers_first ? -1 : 1;
	ptrdiff_t at = options->callers_first ? (ptrdiff_t)depth - 1 : 0;
	struct spot_state *states = part->states;

	uint32_t spot = share.own_spot;

	if (walk != WALK_LISTS_PATHS && unlikely(!states[spot].tail.next_entry))
		TRY(meet_spot(builder, part, head, spot));
	give(&states[spot], &share, 0, walk);
	for (uint32_t skipped = 0; skipped < depth; skipped++, at += direction) {
		spot = spot_of_site[share.path.sites[at]];
		if (walk != WALK_LISTS_PATHS && unlikely(!states[spot].tail.next_entry))
			TRY(meet_spot(builder, part, head, spot));
		give(&states[spot], &share, skipped, walk);
	}
	return NULL;
}

static ALWAYS_INLINE struct perch_error *walk_run(const struct rows_builder *builder,
						  struct rows_part *part,
						  const struct entry_run *run, enum walk walk)
{
	size_t end = MIN(run->first + run->count, part->end);
	struct share shares[SHARES_AT_ONCE];

	for (size_t first = MAX(run->first, part->first); first < end; first += SHARES_AT_ONCE) {
		size_t count = MIN(end - first, SHARES_AT_ONCE);

		find_shares(builder, part, first, count, shares);
		for (size_t i = 0; i < count; i++)
			TRY(walk_path(builder, part, run->head, shares[i], walk));
		if (walk != WALK_LISTS_PATHS)
			add_selves(part, run->member, shares, count);
	}
	return NULL;
}

static void end_run(struct rows_part *part, uint32_t member)
{
	vec_for_each(spot, &part->met) {
		struct spot_state *state = &part->states[*spot];
		struct part_row *own = row_of_spot(part, *spot);

		row_totals_add(&part->sums[member], &own->row.totals[member]);
		own->row.totals[member].of[MEASURE_CHILDREN] = state->children;
		own->row.totals[member].of[MEASURE_CHILDREN_LATENCY] = state->latency;
		if (!member) {
			own->row.path_count = state->path_count;
			own->row.depth = state->depth;
			own->path_bytes = state->path_bytes;
		}
		*state = (struct spot_state){};
	}
	part->met.count = 0;
}

static bool is_in_part(const struct entry_run *run, const struct rows_part *part)
{
	return run->first < part->end && run->first + run->count > part->first;
}

static struct perch_error *total_part(void *context, size_t i, size_t worker UNUSED)
{
	struct rows_builder *builder = context;
	const struct rows_options *options = &builder->rows->options;
	size_t spot_count = builder->plan.spots.nodes.count;
	struct rows_part *part = &builder->parts.items[i];

	part->states = NEED(malloc(spot_count * sizeof(*part->states)));
	memory_populate(part->states, spot_count * sizeof(*part->states));
	memset(part->states, 0, spot_count * sizeof(*part->states));
	part->finder.of_spot = NEED(calloc(spot_count, sizeof(uint32_t)));
	part->sums = NEED(arena_new(&part->arena, struct row_totals, options->event_count));
	vec_for_each(run, &builder->plan.runs) {
		if (!is_in_part(run, part))
			continue;
		TRY(options->with_paths && !run->member
			    ? walk_run(builder, part, run, WALK_MEASURES_PATHS)
			    : walk_run(builder, part, run, WALK_TOTALS));
		end_run(part, run->member);
	}
	vec_for_each(own, &part->rows)
		row_plan_values(&builder->plan, builder->rows, own->head, own->spot,
				own->row.values);
	return NULL;
}

static struct perch_error *add_rows_of_part(struct rows_builder *builder, struct rows_part *part)
{
	struct rows *rows = builder->rows;

	for (size_t i = 0; i < rows->options.event_count; i++)
		row_totals_add(&rows->sums[i], &part->sums[i]);
	vec_for_each(own, &part->rows) {
		own->whole = find_row(&builder->finder, own->head, own->spot, rows->all.count);
		if (own->whole == rows->all.count) {
			TRY(vec_push(&rows->all, own->row));
			continue;
		}
		struct row *row = &rows->all.items[own->whole];

		for (size_t i = 0; i < rows->options.event_count; i++)
			row_totals_add(&row->totals[i], &own->row.totals[i]);
		row->path_count += own->row.path_count;
		row->depth = MAX(row->depth, own->row.depth);
	}
	return NULL;
}

static struct perch_error *list_paths_of_part(void *context, size_t i, size_t worker UNUSED)
{
	struct rows_builder *builder = context;
	struct rows_part *part = &builder->parts.items[i];
	size_t next = 0;

	part->states[NO_SPOT].next_path = NULL;
	vec_for_each(run, &builder->plan.runs) {
		if (!is_in_part(run, part) || run->member)
			continue;
		for (; next < part->rows.count && part->rows.items[next].head <= run->head; next++)
			part->states[part->rows.items[next].spot] =
				(struct spot_state){ .next_path =
							     part->rows.items[next].row.paths };
		TRY(walk_run(builder, part, run, WALK_LISTS_PATHS));
	}
	return NULL;
}

/* A row's list is those of its parts, one after the other. */
static struct perch_error *list_paths(struct rows_builder *builder)
{
	struct rows *rows = builder->rows;
	AUTO(memory_release) size_t *offsets = NEED(calloc(rows->all.count + 1, sizeof(*offsets)));
	size_t size = 0;

	vec_for_each(part, &builder->parts)
		vec_for_each(own, &part->rows)
			offsets[own->whole] += own->path_bytes;
	for (size_t i = 0; i < rows->all.count; i++) {
		bool is_listed = rows->all.items[i].totals[0].of[MEASURE_CHILDREN] >=
				 rows->options.least_for_paths;

		offsets[i] = is_listed ? size += offsets[i] : SIZE_MAX;
	}
	rows->paths = NEED(malloc(size + 1));
	/* Each offset goes back from the end of its list to the start. */
	for (size_t i = builder->parts.count; builder->parts.items && i--;)
		vec_for_each(own, &builder->parts.items[i].rows)
			if (offsets[own->whole] != SIZE_MAX)
				rows->all.items[own->whole].paths = own->row.paths =
					rows->paths + (offsets[own->whole] -= own->path_bytes);
	return size ? pool_for_each(builder->parts.count, list_paths_of_part, builder) : NULL;
}

/* Parts that have the same values, as they do unless rows are by time, share a row. */
static struct perch_error *add_idle(struct rows *rows, const struct idle_part *part)
{
	const struct rows_options *options = &rows->options;
	struct key_scope *scope = rows->histogram->scope;
	struct row row;

	TRY(new_row(rows, &rows->arena, &row));
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct key *key = options->keys.keys[i];

		TRY(key == key_of_time && options->is_idle_by_time
			    ? key_value_of(scope, key,
					   &(struct key_subject){ .number = part->time },
					   &row.values[i])
			    : key_value_of_idle(scope, key, &row.values[i]));
	}
	if (!rows->all.count || memcmp(rows->all.items[rows->all.count - 1].values, row.values,
				       options->keys.count * sizeof(void *)) != 0)
		TRY(vec_push(&rows->all, row));
	struct row_totals *totals = rows->all.items[rows->all.count - 1].totals;

	for (size_t i = 0; i < options->event_count; i++) {
		uint64_t latency =
			idle_latency(options->idle, part->length,
				     histogram_total(rows->histogram, options->events[i]).latency);

		totals[i].of[MEASURE_LATENCY] += latency;
		totals[i].of[MEASURE_CHILDREN_LATENCY] += latency;
		rows->sums[i].of[MEASURE_LATENCY] += latency;
	}
	return NULL;
}

static struct perch_error *cut_parts(struct rows_builder *builder)
{
	const struct row_plan *plan = &builder->plan;
	uint64_t least = LEAST_STEPS + STEPS_PER_SPOT * plan->spots.nodes.count *
					       builder->rows->options.event_count;
	size_t count = plan->step_count / least;

	count = count > 1 ? MIN(count, pool_worker_count()) : 1;
	TRY(vec_resize(&builder->rows->arenas, count));
	TRY(vec_resize(&builder->parts, count));
	for (size_t i = 0; i < count; i++)
		builder->parts.items[i] =
			(struct rows_part){ .first = plan->entries.count * i / count,
					    .end = plan->entries.count * (i + 1) / count };
	return NULL;
}

struct perch_error *rows_build(struct rows *rows, const struct rows_options *options,
			       const struct histogram *histogram, const struct sites *sites)
{
	AUTO(builder_release) struct rows_builder builder = { .rows = rows };

	*rows = (struct rows){ .options = *options, .histogram = histogram, .sites = sites };
	rows->sums = NEED(arena_new(&rows->arena, struct row_totals, options->event_count));
	TRY(row_plan_make(&builder.plan, rows));
	TRY(cut_parts(&builder));
	TRY(pool_for_each(builder.parts.count, total_part, &builder));
	builder.finder.of_spot = NEED(calloc(builder.plan.spots.nodes.count, sizeof(uint32_t)));
	vec_for_each(part, &builder.parts)
		TRY(add_rows_of_part(&builder, part));
	if (options->with_paths && options->least_for_paths != UINT64_MAX)
		TRY(list_paths(&builder));
	if (options->idle && !options->admits)
		vec_for_each(part, &options->idle->parts)
			TRY(add_idle(rows, part));
	return NULL;
}

void rows_release(struct rows *rows)
{
	vec_release(&rows->all);
	free(TAKE(rows->paths));
	vec_for_each(arena, &rows->arenas)
		arena_release(arena);
	vec_release(&rows->arenas);
	arena_release(&rows->arena);
}
