#include "analysis/flame/collect.h"

#include "analysis/flame/tree.h"
#include "analysis/weight_limit.h"
#include "machine/waits.h"

enum {
	NOT_DRAWN = UINT32_MAX
};

/* The samples of one event in one task or, for a summed graph, in all tasks of one name. */
struct collected_series {
	const struct recorded_event *event;
	const struct task *task;
	uint64_t first_weight, sample_count;
};

struct flame_task_memo {
	const struct recorded_event *event; /* of the task's last sample */
	uint32_t series;		    /* likewise */
};

/* Finds the series that @met belongs to, or adds it with no samples. */
static struct perch_error *find_series(struct flame_collector *collector,
				       struct collected_series met, uint32_t *number)
{
	struct map_entry *namesake = NEED(map_entry(&collector->namesakes, met.task->comm_number));

	namesake->pointer = namesake->pointer ?: (void *)met.task;
	if (collector->graph->is_summed)
		met.task = namesake->pointer;
	*number = NEED(map_entry(&collector->series_numbers,
				 (uint64_t)met.event->index << 32 | met.task->number)) -
		  collector->series_numbers.entries.items;
	if (*number < collector->series.count)
		return NULL;
	met.sample_count = 0;
	TRY(vec_cover(&collector->periods, met.event->index));
	return vec_push(&collector->series, met);
}

static NEVER_INLINE struct perch_error *meet_task(struct flame_collector *collector,
						  const struct resolved_sample *sample)
{
	const struct task *task = sample->task;
	struct collected_series met = { .event = sample->event,
					.task = task,
					.first_weight = sample->period };

	TRY(vec_cover(&collector->tasks, task->number));
	struct flame_task_memo *memo = &collector->tasks.items[task->number];

	*memo = (struct flame_task_memo){ sample->event, NOT_DRAWN };
	if (!collector->wall_event && attr_is_clock(&sample->event->attr))
		collector->wall_event = sample->event;
	if (!collector->graph->is_wall || sample->event->is_wait ||
	    sample->event == collector->wall_event)
		return find_series(collector, met, &memo->series);
	collector->met_other_event = true;
	return NULL;
}

static struct perch_error *add_sample(struct flame_collector *collector,
				      const struct resolved_sample *sample)
{
	uint32_t task = sample->task->number;

	if (unlikely(task >= collector->tasks.count ||
		     collector->tasks.items[task].event != sample->event))
		TRY(meet_task(collector, sample));
	struct flame_sample taken = { .series = collector->tasks.items[task].series,
				      .weight = sample->period,
				      .time = sample->record->sample.time };

	if (taken.series == NOT_DRAWN)
		return NULL;
	struct collected_series *series = &collector->series.items[taken.series];

	series->sample_count++;
	period_sums_add(&collector->periods.items[sample->event->index], sample->period);
	collector->first_time =
		MIN(collector->first_time,
		    sample->event->is_wait ? wait_start(taken.time, taken.weight) : taken.time);
	collector->last_time = MAX(collector->last_time, taken.time);
	collector->met_call_chain |= sample->has_callchain;
	return flame_samples_add(&collector->samples, taken, sample);
}

static struct perch_error *add(void *collector, const struct resolved_batch *batch)
{
	resolved_for_each(sample, batch)
		TRY(add_sample(collector, sample));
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
				     .is_time = attr_is_clock(&recorded->attr) || recorded->is_wait,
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
	period_sums_merge(&event->sides[series->side], &collector->periods.items[recorded->index]);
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

	vec_for_each(sample, &collector->samples.all)
		sample->series += graph->series.count;
	vec_for_each(collected, &collector->series) {
		bool lasts = collected->event->is_wait;
		struct flame_series series = { .side = graph->is_comparison ? collector->is_base
									    : lasts,
					       .lasts = lasts,
					       .usual_weight = collected->first_weight,
					       .sample_count = collected->sample_count };

		TRY(give_event(collector, &events, collected->event, &series));
		TRY(give_thread(graph, &threads, collected, &series.thread));
		TRY(vec_push(&graph->series, series));
		collector->sample_count += series.sample_count;
	}
	return NULL;
}

static struct perch_error *finish(void *state)
{
	struct flame_collector *collector = state;
	struct flame_graph *graph = collector->graph;

	TRY(flame_samples_settle(&collector->samples));
	TRY(give_series(collector));
	graph->sample_count += collector->sample_count;
	graph->first_time = MIN(graph->first_time, collector->first_time);
	graph->last_time = MAX(graph->last_time, collector->last_time);
	return flame_grow_tree(graph, &collector->samples, &collector->namesakes,
			       collector->machine, collector->with_inlines);
}

struct analysis flame_analysis(struct flame_collector *collector)
{
	static const struct analysis_type type = { .add = add, .finish = finish };

	collector->first_time = UINT64_MAX;
	flame_samples_init(&collector->samples, collector->graph->is_summed);
	return (struct analysis){ .type = &type, .state = collector };
}

void flame_collector_release(struct flame_collector *collector)
{
	flame_samples_release(&collector->samples);
	vec_release(&collector->series);
	vec_release(&collector->periods);
	vec_release(&collector->tasks);
	map_release(&collector->series_numbers);
	map_release(&collector->namesakes);
}
