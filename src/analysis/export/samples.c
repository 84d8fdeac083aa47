#include "analysis/export/samples.h"

#include "abi/kernel.h"
#include "analysis/weight_limit.h"
#include "base/output.h"
#include "data/core_kinds.h"
#include "data/event_choice.h"

struct perch_error *export_check_event(const struct recording *recording, const char *name)
{
	AUTO(output_release) struct output known = output_to(OUTPUT_TO_MEMORY);

	vec_for_each(event, &recording->events) {
		if (event_is_called(event_as_shown(*event), name))
			return NULL;
		if (event_is_later_kind(*event))
			continue;
		output_text(&known, known.size ? ", " : "it has ");
		output_name(&known, event_as_shown(*event)->name, 0);
	}
	output_char(&known, '\0');
	TRY(output_flush(&known));
	return error_new(*known.data ? known.data : NULL, "the recording has no event '%s'", name);
}

static struct perch_error *find_track(struct export_samples *samples,
				      const struct recorded_event *event, const struct task *task,
				      uint32_t *number)
{
	struct map_entry *known = NEED(
		map_entry(&samples->track_numbers, (uint64_t)event->index << 32 | task->number));

	*number = known - samples->track_numbers.entries.items;
	if (likely(*number < samples->tracks.count))
		return NULL;
	TRY(vec_cover(&samples->events, event->index));
	samples->events.items[event->index].recorded = event;
	return vec_push(&samples->tracks,
			(struct export_track){ .task = task, .event = event->index });
}

static struct perch_error *add_entry(struct export_samples *samples, uint32_t track,
				     const struct export_entry *entry)
{
	__auto_type entries = &samples->tracks.items[track].entries;

	samples->tracks.items[track].weight += entry->weight;
	samples->tracks.items[track].samples += entry->samples;
	if (samples->options.keeps_order)
		return vec_push(entries, *entry);
	struct map_entry *position =
		NEED(map_entry(&samples->entry_numbers, (uint64_t)track << 32 | entry->stack));

	if (!position->number) {
		position->number = entries->count + 1;
		return vec_push(entries, *entry);
	}
	entries->items[position->number - 1].weight += entry->weight;
	entries->items[position->number - 1].samples += entry->samples;
	return NULL;
}

static struct perch_error *add_to_totals(struct export_samples *samples,
					 const struct recorded_event *recorded,
					 const struct export_entry *entry)
{
	struct export_event *event = &samples->events.items[recorded->index];

	TRY(weight_check((double)event->weight + (double)entry->weight, recorded->name));
	if (!event->samples++)
		event->first_weight = entry->weight;
	event->is_uneven |= entry->weight != event->first_weight;
	event->weight += entry->weight;
	if (entry->time && (!samples->first_time || entry->time < samples->first_time))
		samples->first_time = entry->time;
	samples->last_time = MAX(samples->last_time, entry->time);
	return NULL;
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	struct export_samples *samples = state;

	resolved_for_each(sample, batch) {
		struct export_entry entry = { .time = sample->record->sample.time,
					      .weight = samples->options.weighs_samples
								? 1
								: sample->period,
					      .samples = 1,
					      .stack = sample->stack };
		uint32_t track;

		TRY(find_track(samples, sample->event, sample->task, &track));
		TRY(add_to_totals(samples, sample->event, &entry));
		TRY(add_entry(samples, track, &entry));
	}
	return NULL;
}

static void choose_unit(struct export_event *event)
{
	event->is_cpu_time = attr_is_clock(&event->recorded->attr);
	event->is_time = event_is_time(event->recorded);
}

/* Until now, events were at their index in the recording, with holes. */
static struct perch_error *complete_events(struct export_samples *samples)
{
	AUTO(vec_release) VEC(uint32_t) numbers = {};
	AUTO(string_pool_release) struct string_pool names = {};
	uint32_t count = 0;

	vec_for_each(event, &samples->events) {
		size_t known = names.strings.count;

		TRY(vec_push(&numbers, count));
		if (!event->samples)
			continue;
		event->name = event->recorded->name;
		NEED(string_pool_intern(&names, event->name, SIZE_MAX));
		if (names.strings.count == known)
			event->name = NEED(arena_printf(&samples->arena, "%s #%u", event->name,
							event->recorded->index + 1));
		if (!samples->options.weighs_samples)
			choose_unit(event);
		samples->events.items[count++] = *event;
	}
	samples->events.count = count;
	for (size_t i = 0; numbers.count && i < samples->tracks.count; i++)
		samples->tracks.items[i].event = numbers.items[samples->tracks.items[i].event];
	return NULL;
}

static int compare_tracks(const void *left, const void *right)
{
	const struct export_track *a = left, *b = right;

	return COMPARE(a->event, b->event) ?: COMPARE(a->task->number, b->task->number);
}

static int compare_entries(const void *left, const void *right)
{
	const struct export_entry *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->stack, b->stack);
}

/* A sample that waited for its user frames may have been overtaken. */
static void order_entries(struct export_track *track)
{
	for (size_t i = 1; i < track->entries.count; i++) {
		if (track->entries.items[i].time < track->entries.items[i - 1].time) {
			vec_sort(&track->entries, compare_entries);
			return;
		}
	}
}

static struct event_candidate candidate(const void *events, size_t position)
{
	return (struct event_candidate){ position,
					 ((const struct export_event *)events)[position].samples };
}

static struct perch_error *finish(void *state)
{
	struct export_samples *samples = state;
	const struct export_options *options = &samples->options;
	bool needs_source = options->with_inlines || options->with_lines;

	TRY(complete_events(samples));
	samples->main_event =
		event_choose_main(samples->events.items, samples->events.count, candidate);
	vec_sort(&samples->tracks, compare_tracks);
	for (size_t i = 0; options->keeps_order && i < samples->tracks.count; i++)
		order_entries(&samples->tracks.items[i]);
	TRY(machine_name_frames(samples->machine, needs_source ? FRAME_SOURCE : FRAME_SYMBOL));
	stacks_seal(&samples->stacks);
	TRY(sites_build(&samples->sites,
			&(struct sites_options){ .with_inlines = options->with_inlines },
			samples->machine));
	return sites_add_paths(&samples->sites, &samples->stacks, NULL);
}

struct analysis export_analysis(struct export_samples *samples)
{
	static const struct analysis_type type = { .add = add, .finish = finish };

	return (struct analysis){ .type = &type, .state = samples, .stacks = &samples->stacks };
}

bool export_events_add_up(const struct export_samples *samples)
{
	const struct export_event *events = samples->events.items;

	return samples->events.count < 2 ||
	       (samples->events.count == 2 && events[0].is_time && events[1].is_time &&
		events[0].is_cpu_time != events[1].is_cpu_time);
}

size_t export_main_track(const struct export_samples *samples)
{
	const struct export_track *tracks = samples->tracks.items;
	size_t heaviest = 0;

	for (size_t i = 0; i < samples->tracks.count && tracks[i].event <= samples->main_event; i++)
		if (tracks[i].event > tracks[heaviest].event ||
		    tracks[i].weight > tracks[heaviest].weight)
			heaviest = i;
	return heaviest;
}

void export_samples_release(struct export_samples *samples)
{
	vec_for_each(track, &samples->tracks)
		vec_release(&track->entries);
	vec_release(&samples->tracks);
	vec_release(&samples->events);
	sites_release(&samples->sites);
	stacks_release(&samples->stacks);
	map_release(&samples->track_numbers);
	map_release(&samples->entry_numbers);
	arena_release(&samples->arena);
}
