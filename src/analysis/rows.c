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
	LOOKAHEAD = 4	       /* entries, for each pointer that leads to a stack's sites */
};

/* All that a step along a path touches of its row. It is zero between runs. */
struct spot_state {
	uint32_t after; /* the last entry plus one, so that a function that recurses counts once */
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
	_Alignas(64) size_t first, end; /* in the plan's entries */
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
	size_t part_count;
	struct rows_part parts[POOL_MOST_WORKERS];
};

static void builder_release(struct rows_builder *builder)
{
	for (size_t i = 0; i < builder->part_count; i++) {
		struct rows_part *part = &builder->parts[i];

		vec_release(&part->rows);
		vec_release(&part->met);
		free(part->finder.of_spot);
		free(part->states);
		builder->rows->arenas.items[i] = part->arena;
	}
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

	TRY(vec_push(&part->met, spot));
	if (find_row(&part->finder, head, spot, part->rows.count) < part->rows.count)
		return NULL;
	TRY(new_row(builder->rows, &part->arena, &added.row));
	row_plan_values(&builder->plan, builder->rows, head, spot, added.row.values);
	return vec_push(&part->rows, added);
}

static struct part_row *row_of_spot(const struct rows_part *part, uint32_t spot)
{
	return &part->rows.items[part->finder.of_spot[spot] - 1];
}

/* One entry on its way to its rows. */
struct share {
	const struct histogram_entry *entry;
	uint32_t number;
	struct site_path path;
	const struct histogram_traits *traits;
	uint64_t period, latency;
};

/* Those of one head lie apart, so it also starts to fetch the next few. */
static inline struct share share_at(const struct rows_builder *builder, size_t i)
{
	const struct rows *rows = builder->rows;
	const struct histogram_entry *entries = rows->histogram->table.entries.items;
	struct entry_list list = builder->plan.entries;
	uint32_t number = entry_list_at(list, i);
	const struct histogram_traits *traits =
		&rows->histogram->contexts.items[entries[number].context].traits;

	if (list.numbers && i + 3 * LOOKAHEAD < list.count) {
		__builtin_prefetch(&entries[list.numbers[i + 3 * LOOKAHEAD]]);
		rows_prefetch_path(rows, &entries[list.numbers[i + 2 * LOOKAHEAD]]);
		__builtin_prefetch(rows_path_of(rows, &entries[list.numbers[i + LOOKAHEAD]]).sites);
	}
	return (struct share){ .entry = &entries[number],
			       .number = number,
			       .path = rows_path_of(rows, &entries[number]),
			       .traits = traits,
			       .period = entries[number].period,
			       .latency = latency_of(entries[number].period, traits->parallelism) };
}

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
	uint32_t after = state->after;

	if (after == share->number + 1)
		return;
	state->after = share->number + 1;
	if (walk == WALK_LISTS_PATHS) {
		if (state->next_path)
			state->next_path = row_path_put(state->next_path, path, after);
		return;
	}
	state->children += share->period;
	state->latency += share->latency;
	if (walk == WALK_MEASURES_PATHS) {
		state->path_count++;
		state->path_bytes += row_path_size(path, after);
		state->depth = MAX(state->depth, share->path.depth - skipped);
	}
}

/* Inlined, so that each kind of walk has a loop of its own. */
static ALWAYS_INLINE struct perch_error *walk_run(const struct rows_builder *builder,
						  struct rows_part *part,
						  const struct entry_run *run, enum walk walk)
{
	const struct rows *rows = builder->rows;
	const uint32_t *spot_of_site = builder->plan.spot_of_site;
	ptrdiff_t direction = rows->options.callers_first ? -1 : 1;
	size_t end = MIN(run->first + run->count, part->end);
	struct spot_state *states = part->states;

	for (size_t i = MAX(run->first, part->first); i < end; i++) {
		struct share share = share_at(builder, i);
		uint32_t depth = rows->options.with_children ? share.path.depth : 0;
		uint32_t spot = spot_of_site[own_site(rows, share.entry)] - 1;
		ptrdiff_t at = direction < 0 ? (ptrdiff_t)depth - 1 : 0;

		if (spot != LEFT_OUT - 1) {
			if (walk != WALK_LISTS_PATHS && unlikely(!states[spot].after))
				TRY(meet_spot(builder, part, run->head, spot));
			give(&states[spot], &share, 0, walk);
			if (walk != WALK_LISTS_PATHS)
				add_self(&row_of_spot(part, spot)->row.totals[run->member], &share,
					 rows->sites->all.items[share.entry->leaf].frame->cpumode);
		}
		for (uint32_t skipped = 0; skipped < depth; skipped++, at += direction) {
			spot = spot_of_site[share.path.sites[at]] - 1;
			if (spot == LEFT_OUT - 1)
				continue;
			if (walk != WALK_LISTS_PATHS && unlikely(!states[spot].after))
				TRY(meet_spot(builder, part, run->head, spot));
			give(&states[spot], &share, skipped, walk);
		}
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
	struct rows_part *part = &builder->parts[i];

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
	return NULL;
}

static struct perch_error *add_part(struct rows_builder *builder, struct rows_part *part)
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
	struct rows_part *part = &builder->parts[i];
	const struct part_row *own = part->rows.items, *end = own + part->rows.count;

	vec_for_each(run, &builder->plan.runs) {
		if (!is_in_part(run, part) || run->member)
			continue;
		for (; own < end && own->head <= run->head; own++)
			part->states[own->spot] =
				(struct spot_state){ .next_path = own->row.paths };
		TRY(walk_run(builder, part, run, WALK_LISTS_PATHS));
	}
	return NULL;
}

/* A row's list is those of its parts, one after the other. */
static struct perch_error *list_paths(struct rows_builder *builder)
{
	struct rows_part *parts = builder->parts, *end = parts + builder->part_count;
	struct rows *rows = builder->rows;
	AUTO(vec_release) VEC(size_t) offsets = {};
	size_t size = 0;

	TRY(vec_resize(&offsets, rows->all.count + 1));
	for (struct rows_part *part = parts; part < end; part++)
		vec_for_each(own, &part->rows)
			offsets.items[own->whole] += own->path_bytes;
	for (size_t i = 0; i < rows->all.count; i++) {
		bool is_listed = rows->all.items[i].totals[0].of[MEASURE_CHILDREN] >=
				 rows->options.least_for_paths;

		offsets.items[i] = is_listed ? size += offsets.items[i] : SIZE_MAX;
	}
	rows->paths = NEED(malloc(size + 1));
	for (struct rows_part *part = end; part-- > parts;)
		vec_for_each(own, &part->rows)
			if (offsets.items[own->whole] != SIZE_MAX)
				rows->all.items[own->whole].paths = own->row.paths =
					rows->paths +
					(offsets.items[own->whole] -= own->path_bytes);
	return size ? pool_for_each(builder->part_count, list_paths_of_part, builder) : NULL;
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
	builder->part_count = count;
	for (size_t i = 0; i < count; i++)
		builder->parts[i] =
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
	TRY(pool_for_each(builder.part_count, total_part, &builder));
	builder.finder.of_spot = NEED(calloc(builder.plan.spots.nodes.count, sizeof(uint32_t)));
	for (size_t i = 0; i < builder.part_count; i++)
		TRY(add_part(&builder, &builder.parts[i]));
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
