#include "analysis/flame/collect.h"

#include "analysis/flame/paths.h"
#include "analysis/weight_limit.h"
#include "machine/waits.h"

enum {
	NOT_DRAWN = UINT32_MAX
};

/* The samples of one event in one task or, for a summed graph, in all tasks of one name. */
struct collected_series {
	const struct recorded_event *event;
	const struct task *task;
	struct flame_series drawn; /* give_series() completes it */
};

struct flame_part {
	struct sharded_part sharded;
	struct flame_entry {
		struct stack_hash hash;
		struct flame_sample sample;
		struct flame_origin origin; /* a copy, as merge() runs while series are added */
		uint32_t event, first_frame, depth;
	} entries[PART_LIMIT];
};

static uint64_t key_of(const struct recorded_event *event, const struct task *task)
{
	return (uint64_t)event->index << 32 | task->number;
}

/* Finds the series that @met belongs to, or adds it with no samples. */
static struct perch_error *find_series(struct flame_collector *collector,
				       struct collected_series met, uint32_t *number)
{
	struct map_entry *namesake = NEED(map_entry(&collector->namesakes, met.task->comm_number));

	namesake->pointer = namesake->pointer ?: (void *)met.task;
	if (collector->graph->is_summed)
		met.task = namesake->pointer;
	*number = NEED(map_entry(&collector->series_numbers, key_of(met.event, met.task))) -
		  collector->series_numbers.entries.items;
	return *number < collector->series.count ? NULL : vec_push(&collector->series, met);
}

static NEVER_INLINE struct perch_error *meet_task(struct flame_collector *collector,
						  const struct resolved_sample *sample,
						  uint32_t *number)
{
	const struct flame_graph *graph = collector->graph;
	struct collected_series met = {
		.event = sample->event,
		.task = sample->task,
		.drawn.origin = { .weight = sample->period,
				  .time = graph->is_summed ? 0 : sample->record->sample.time },
	};

	if (!collector->wall_event && attr_is_clock(&sample->event->attr))
		collector->wall_event = sample->event;
	if (!graph->is_wall || sample->event->is_wait || sample->event == collector->wall_event)
		TRY(find_series(collector, met, number));
	else
		collector->met_other_event = true;
	NEED(map_entry(&collector->task_series, key_of(sample->event, sample->task)))->number =
		*number;
	return NULL;
}

static inline struct perch_error *count_sample(struct flame_collector *collector,
					       struct flame_tally *tally,
					       const struct resolved_sample *sample,
					       uint32_t series)
{
	uint64_t time = sample->record->sample.time;

	TRY(vec_cover(&tally->counts, series));
	if (unlikely(!++tally->counts.items[series]))
		__atomic_add_fetch(&collector->series.items[series].drawn.sample_count,
				   UINT8_MAX + 1, __ATOMIC_RELAXED);
	tally->first_time = MIN(tally->first_time,
				sample->event->is_wait ? wait_start(time, sample->period) : time);
	tally->last_time = MAX(tally->last_time, time);
	tally->met_call_chain |= sample->has_callchain;
	return NULL;
}

/* Gives the entry in @slot its stack, and so its shard. */
static inline struct perch_error *post_stack(struct flame_part *part, unsigned slot,
					     const struct resolved_sample *sample,
					     stack_factors *factors)
{
	struct flame_entry *entry = &part->entries[slot];

	entry->first_frame = part->sharded.frames.count;
	entry->depth = sample->depth + 1;
	TRY(vec_reserve(&part->sharded.frames, part->sharded.frames.count + entry->depth));
	frame_id *frames = part->sharded.frames.items + part->sharded.frames.count;
	frame_id thread =
		sample->task->comm_number | (sample->lacks_callers ? FLAME_LACKS_CALLERS : 0);
	struct stack_hash hash;

	TRY(stack_hash_and_copy(factors, (struct stack){ sample->frames, sample->depth }, &hash,
				frames));
	frames[sample->depth] = thread;
	part->sharded.frames.count += entry->depth;
	entry->hash =
		(struct stack_hash){ hash_mix(hash.key, thread), hash_mix(hash.check, thread) };
	shards_note(&part->sharded, slot, shard_of_hash(entry->hash.check));
	return NULL;
}

static inline struct perch_error *add_sample(struct flame_collector *collector,
					     const struct resolved_batch *batch,
					     const struct resolved_sample *sample)
{
	const struct map_entry *known =
		map_find(&collector->task_series, key_of(sample->event, sample->task));
	struct flame_tally *tally = &collector->of_worker[batch->worker];
	uint32_t series = known ? known->number : NOT_DRAWN;

	if (unlikely(!known)) {
		TRY(batch_check_alone(batch));
		TRY(meet_task(collector, sample, &series));
	}
	if (series == NOT_DRAWN)
		return NULL;
	struct flame_part *part = batch->part ?: collector->waiting;
	unsigned slot = batch->part ? sample->slot : collector->waiting_count++;
	struct flame_entry *entry = &part->entries[slot];

	entry->sample = (struct flame_sample){ .series = collector->graph->series.count + series,
					       .weight = sample->period,
					       .time = sample->record->sample.time };
	entry->origin = collector->series.items[series].drawn.origin;
	entry->event = sample->event->index;
	TRY(count_sample(collector, tally, sample, series));
	return post_stack(part, slot, sample, &tally->factors);
}

/* One call of merge(). */
struct merging {
	struct flame_collector *collector;
	size_t shard;
};

static struct perch_error *merge_some(void *context, const struct part_item *items, size_t count)
{
	const struct merging *call = context;
	struct flame_graph *graph = call->collector->graph;
	struct flame_shard *shard = &graph->shards[call->collector->is_base * SHARDS + call->shard];
	__auto_type periods = &call->collector->periods[call->shard];
	const struct flame_entry *entries[BATCH_LIMIT];
	struct stack_hash hashes[BATCH_LIMIT];
	struct stack stacks[BATCH_LIMIT];
	stack_id ids[BATCH_LIMIT];

	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		entries[i] =
			&((const struct flame_part *)items[i].part)->entries[items[i].position];
		PREFETCH(&entries[i]->hash);
		PREFETCH(&entries[i]->depth);
	}
	for (size_t i = 0; i < count; i++) {
		const struct flame_part *part = items[i].part;

		hashes[i] = entries[i]->hash;
		stacks[i] = (struct stack){ part->sharded.frames.items + entries[i]->first_frame,
					    entries[i]->depth };
	}
	TRY(stacks_intern_hashed(&shard->stacks, stacks, hashes, count, ids));
	for (size_t i = 0; i < count; i++) {
		struct flame_sample sample = entries[i]->sample;

		sample.stack = ids[i];
		TRY(vec_cover(periods, entries[i]->event));
		period_sums_add(&periods->items[entries[i]->event], sample.weight);
		TRY(graph->is_summed ? flame_shard_sum(shard, &sample)
				     : flame_shard_log(shard, &sample, entries[i]->origin));
	}
	return NULL;
}

static struct perch_error *merge(void *state, struct part_list parts, size_t shard)
{
	return shard_gather(parts, sizeof(struct flame_part), shard, merge_some,
			    &(struct merging){ .collector = state, .shard = shard });
}

static void close_part(void *state)
{
	struct flame_part *part = state;
	uint8_t order[PART_LIMIT];

	shards_order(&part->sharded, order);
	shards_arrange(&part->sharded, part->entries, order);
}

static struct perch_error *merge_waiting(struct flame_collector *collector)
{
	if (!collector->waiting_count)
		return NULL;
	close_part(collector->waiting);
	for (size_t shard = 0; shard < SHARDS; shard++)
		TRY(merge(collector, (struct part_list){ collector->waiting, 1 }, shard));
	shards_empty_part(collector->waiting);
	collector->waiting_count = 0;
	return NULL;
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	struct flame_collector *collector = state;

	if (!batch->part && !collector->waiting)
		collector->waiting = NEED(calloc(1, sizeof(*collector->waiting)));
	if (!batch->part && collector->waiting_count + batch->count > PART_LIMIT)
		TRY(merge_waiting(collector));
	resolved_for_each(sample, batch)
		TRY(batch_or_decline(batch, sample, add_sample(collector, batch, sample)));
	return NULL;
}

/* The events of one recording stay apart; those of a base join their namesakes. */
static struct perch_error *add_event(struct flame_collector *collector,
				     const struct recorded_event *recorded, uint32_t *id)
{
	struct flame_graph *graph = collector->graph;
	struct flame_event event = { .name = NEED(flame_text(graph, graph->is_wall
									    ? "wall-clock time"
									    : recorded->name)),
				     .is_time = event_is_time(recorded),
				     .index = recorded->index };

	*id = graph->events.count;
	for (uint32_t i = graph->events.count; (graph->is_wall || collector->is_base) && i--;) {
		const struct flame_event *known = &graph->events.items[i];

		if (known->name == event.name) {
			*id = i;
			break;
		}
		if (flame_same_event(known->name, event.name) && !known->has_side[1])
			*id = i;
	}
	return *id == graph->events.count ? vec_push(&graph->events, event) : NULL;
}

/* @ids has the graph's number, plus one, for each event that it has been given. */
static struct perch_error *give_event(struct flame_collector *collector, struct map *ids,
				      const struct recorded_event *recorded,
				      struct flame_series *series)
{
	struct map_entry *known = NEED(map_entry(ids, recorded->index));

	series->event = known->number - 1;
	if (known->number)
		return NULL;
	TRY(add_event(collector, recorded, &series->event));
	known->number = series->event + 1;

	struct flame_event *event = &collector->graph->events.items[series->event];

	event->has_side[series->side] = true;
	if (!series->lasts) {
		event->excludes_kernel[series->side] = recorded->attr.exclude_kernel;
		event->excludes_user[series->side] = recorded->attr.exclude_user;
	}
	for (size_t shard = 0; shard < SHARDS; shard++)
		if (recorded->index < collector->periods[shard].count)
			period_sums_merge(&event->sides[series->side],
					  &collector->periods[shard].items[recorded->index]);
	return weight_check(event->sides[series->side].periods, event->name);
}

/* Likewise, by task. */
static struct perch_error *give_thread(struct flame_graph *graph, struct map *ids,
				       const struct collected_series *collected, uint32_t *id)
{
	const struct task *task = collected->task;
	struct map_entry *known = NEED(map_entry(ids, task->number));
	struct flame_thread thread = { .name = NEED(flame_text(graph, task->comm)),
				       .pid = graph->is_summed ? 0 : task->pid,
				       .tid = graph->is_summed ? 0 : task->tid,
				       .process = NEED(flame_text(graph, task->process)) };

	if (!known->number) {
		TRY(vec_push(&graph->threads, thread));
		known->number = graph->threads.count;
	}
	*id = known->number - 1;
	return NULL;
}

static struct perch_error *give_series(struct flame_collector *collector)
{
	struct flame_graph *graph = collector->graph;
	AUTO(map_release) struct map events = {};
	AUTO(map_release) struct map threads = {};

	vec_for_each(collected, &collector->series) {
		struct flame_series series = collected->drawn;

		series.lasts = collected->event->is_wait;
		series.side = graph->is_comparison ? collector->is_base : series.lasts;
		TRY(give_event(collector, &events, collected->event, &series));
		TRY(give_thread(graph, &threads, collected, &series.thread));
		TRY(vec_push(&graph->series, series));
		collector->sample_count += series.sample_count;
	}
	return NULL;
}

static void give_tally(struct flame_collector *collector, const struct flame_tally *tally)
{
	struct flame_graph *graph = collector->graph;

	for (size_t i = 0; i < tally->counts.count; i++)
		collector->series.items[i].drawn.sample_count += tally->counts.items[i];
	graph->first_time = MIN(graph->first_time, tally->first_time);
	graph->last_time = MAX(graph->last_time, tally->last_time);
	collector->met_call_chain |= tally->met_call_chain;
}

static struct perch_error *seal_shard(void *shards, size_t i, size_t worker UNUSED)
{
	struct flame_shard *shard = (struct flame_shard *)shards + i;

	stacks_seal(&shard->stacks);
	map_release(&shard->sum_positions);
	return NULL;
}

static struct perch_error *finish(void *state)
{
	struct flame_collector *collector = state;
	struct flame_graph *graph = collector->graph;

	TRY(merge_waiting(collector));
	TRY(pool_for_each(SHARDS, seal_shard, &graph->shards[collector->is_base ? SHARDS : 0]));
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++)
		give_tally(collector, &collector->of_worker[i]);
	TRY(give_series(collector));
	graph->sample_count += collector->sample_count;
	return flame_name_frames(&graph->frame_names[collector->is_base], graph,
				 &collector->namesakes, collector->machine,
				 collector->with_inlines);
}

struct analysis flame_analysis(struct flame_collector *collector)
{
	static const struct analysis_type type = { .add = add,
						   .finish = finish,
						   .part_size = sizeof(struct flame_part),
						   .empty_part = shards_empty_part,
						   .close_part = close_part,
						   .release_part = shards_release_part,
						   .seal = shards_seal,
						   .merge = merge };

	for (size_t i = 0; i < POOL_MOST_WORKERS; i++)
		collector->of_worker[i].first_time = UINT64_MAX;
	return (struct analysis){ .type = &type, .state = collector };
}

void flame_collector_release(struct flame_collector *collector)
{
	vec_release(&collector->series);
	map_release(&collector->series_numbers);
	map_release(&collector->task_series);
	map_release(&collector->namesakes);
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++) {
		vec_release(&collector->of_worker[i].counts);
		vec_release(&collector->of_worker[i].factors);
	}
	for (size_t i = 0; i < SHARDS; i++)
		vec_release(&collector->periods[i]);
	if (collector->waiting)
		shards_release_part(collector->waiting);
	free(collector->waiting);
}
