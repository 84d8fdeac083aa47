#include "analysis/flame/collect.h"

#include "analysis/flame/tree.h"
#include "analysis/weight_limit.h"
#include "base/text.h"

enum {
	NOT_DRAWN = UINT32_MAX
};

struct flame_task_memo {
	const struct recorded_event *event; /* of the task's last sample */
	uint32_t series;		    /* likewise */
	uint32_t thread;		    /* plus one */
	uint32_t name;			    /* the function that stands for it */
};

/* The events of one recording stay apart; those of a base join their namesakes. */
static struct perch_error *add_event(struct flame_collector *collector,
				     const struct recorded_event *recorded, uint32_t *id)
{
	struct flame_graph *graph = collector->graph;
	struct flame_event event = { .name = NEED(flame_text(graph, graph->is_wall
									    ? "wall-clock time"
									    : recorded->name)),
				     .is_time = attr_is_clock(&recorded->attr) || recorded->is_wait,
				     .place = recorded->index };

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

static struct perch_error *event_of(struct flame_collector *collector,
				    const struct recorded_event *recorded, uint32_t *id)
{
	const struct map_entry *known = map_find(&collector->events, recorded->index);

	*id = known ? known->number : NOT_DRAWN;
	if (known)
		return NULL;
	if (!collector->wall_event && attr_is_clock(&recorded->attr))
		collector->wall_event = recorded;
	if (!collector->graph->is_wall || recorded->is_wait || recorded == collector->wall_event)
		TRY(add_event(collector, recorded, id));
	else
		collector->met_other_event = true;
	NEED(map_entry(&collector->events, recorded->index))->number = *id;
	return NULL;
}

/* Two builds may have different names, so a comparison's stacks all start from the same one. */
static struct perch_error *add_thread(struct flame_collector *collector, const struct task *task,
				      struct flame_task_memo *memo)
{
	struct flame_graph *graph = collector->graph;
	const char *process =
		task->pid == task->tid ? NULL : machine_last_name(collector->machine, task->pid);
	struct flame_thread thread = { .name = NEED(flame_text(graph, task->comm)),
				       .pid = task->pid,
				       .tid = task->tid,
				       .process = NEED(flame_text(graph, process ?: task->comm)) };
	struct flame_function name = { .name = task->comm, .kind = FLAME_THREAD };

	if (graph->is_comparison)
		name.name = "threads of any name";
	TRY(flame_function_of(graph, name, &memo->name));
	memo->thread = graph->threads.count + 1;
	if (graph->is_summed) {
		struct map_entry *namesake =
			NEED(map_entry(&collector->threads, (uintptr_t)thread.name));

		memo->thread = namesake->number = namesake->number ?: memo->thread;
		thread.pid = thread.tid = 0;
	}
	return memo->thread > graph->threads.count ? vec_push(&graph->threads, thread) : NULL;
}

static struct perch_error *find_series(struct flame_collector *collector,
				       const struct resolved_sample *sample,
				       struct flame_task_memo *memo)
{
	struct flame_graph *graph = collector->graph;
	struct flame_series series = { .usual_weight = sample->period };

	memo->event = sample->event;
	memo->series = NOT_DRAWN;
	TRY(event_of(collector, sample->event, &series.event));
	if (series.event == NOT_DRAWN)
		return NULL;
	if (!memo->thread)
		TRY(add_thread(collector, sample->task, memo));
	series.thread = memo->thread - 1;

	struct map_entry *known = NEED(map_entry(
		&collector->series, (uint64_t)sample->event->index << 32 | series.thread));

	if (!known->number) {
		struct flame_event *event = &graph->events.items[series.event];

		series.lasts = sample->event->is_wait;
		series.side = graph->is_comparison ? collector->is_base : series.lasts;
		event->has_side[series.side] = true;
		if (!series.lasts) {
			event->excludes_kernel[series.side] = sample->event->attr.exclude_kernel;
			event->excludes_user[series.side] = sample->event->attr.exclude_user;
		}
		TRY(vec_push(&graph->series, series));
		known->number = graph->series.count;
	}
	memo->series = known->number - 1;
	return NULL;
}

/* A chain that was kept to the kernel or to user space may not reach the sampled place. */
static bool lacks_leaf(const struct machine *machine, const struct resolved_sample *sample)
{
	return !sample->depth || (sample->frames[0] != sample->leaf &&
				  machine_frame(machine, sample->frames[0])->cpumode !=
					  machine_frame(machine, sample->leaf)->cpumode);
}

static struct perch_error *add_sample(struct flame_collector *collector, struct flame_sample taken,
				      const struct resolved_sample *sample, uint32_t name)
{
	bool adds_leaf = lacks_leaf(collector->machine, sample);
	frame_id *frames;

	collector->met_call_chain |= sample->depth;
	TRY(flame_backlog_add(&collector->backlog, taken, sample->depth + adds_leaf + 1, &frames));
	if (adds_leaf)
		*frames++ = sample->leaf;
	if (sample->depth)
		memcpy(frames, sample->frames, sample->depth * sizeof(*frames));
	frames[sample->depth] = name | (sample->lacks_callers ? FLAME_LACKS_CALLERS : 0);
	return NULL;
}

struct perch_error *flame_collect(void *context, const struct resolved_sample *sample)
{
	struct flame_collector *collector = context;
	struct flame_graph *graph = collector->graph;
	struct flame_sample taken = { .time = sample->record->sample.time,
				      .weight = sample->period };
	bool admitted = true;

	if (collector->filter)
		TRY(filter_sample(collector->filter, collector->machine, sample, &admitted));
	if (!admitted)
		return NULL;
	if (unlikely(sample->task->number >= collector->tasks.count))
		TRY(vec_resize(&collector->tasks, sample->task->number + 1ULL));
	struct flame_task_memo *memo = &collector->tasks.items[sample->task->number];

	if (unlikely(memo->event != sample->event))
		TRY(find_series(collector, sample, memo));
	if (memo->series == NOT_DRAWN)
		return NULL;
	taken.series = memo->series;

	struct flame_series *series = &graph->series.items[taken.series];
	struct flame_event *event = &graph->events.items[series->event];

	period_sums_add(&event->sides[series->side], taken.weight);
	TRY(weight_check(event->sides[series->side].periods, event->name));
	collector->sample_count++;
	series->sample_count++;
	graph->first_time = MIN(graph->first_time, flame_start_of(graph, &taken));
	graph->last_time = MAX(graph->last_time, taken.time);
	return add_sample(collector, taken, sample, memo->name);
}

struct perch_error *flame_collector_finish(struct flame_collector *collector,
					   const struct recording *recording)
{
	collector->has_off_cpu_event = recording_has_waits(recording);
	collector->graph->sample_count += collector->sample_count;
	TRY(flame_backlog_finish(&collector->backlog));
	return flame_place(collector->graph, &collector->backlog, collector->machine,
			   collector->with_inlines);
}

void flame_collector_release(struct flame_collector *collector)
{
	flame_backlog_release(&collector->backlog);
	vec_release(&collector->tasks);
	map_release(&collector->threads);
	map_release(&collector->series);
	map_release(&collector->events);
}
