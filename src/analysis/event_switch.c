#include "analysis/event_switch.h"

#include "data/core_kinds.h"
#include "data/event_choice.h"

static struct perch_error *check_name(const struct recording *recording, const char *name)
{
	if (!name)
		return NULL;
	vec_for_each(event, &recording->events)
		if (event_is_called(event_as_shown(*event), name))
			return NULL;
	return error_new("'perch evlist' lists them", "the recording has no event '%s'", name);
}

static struct perch_error *turn_on(struct event_switch *event_switch, uint64_t time)
{
	return vec_push(
		&event_switch->when_on.ranges,
		(struct time_range){ .first = time, .last = UINT64_MAX, .end = UINT64_MAX });
}

struct perch_error *event_switch_start(struct event_switch *event_switch,
				       const struct event_switch_options *options,
				       const struct recording *recording)
{
	*event_switch = (struct event_switch){ .options = *options,
					       .is_off = options->on,
					       .keeps_times = recording_has_waits(recording) };
	TRY(check_name(recording, options->on));
	TRY(check_name(recording, options->off));
	return options->off && !options->on ? turn_on(event_switch, 0) : NULL;
}

static struct perch_error *flip(struct event_switch *event_switch, uint64_t time)
{
	__auto_type ranges = &event_switch->when_on.ranges;

	event_switch->is_off = !event_switch->is_off;
	if (!event_switch->keeps_times)
		return NULL;
	if (!event_switch->is_off)
		return turn_on(event_switch, time);
	ranges->items[ranges->count - 1].last = ranges->items[ranges->count - 1].end = time;
	return NULL;
}

struct perch_error *event_switch_feed(struct event_switch *event_switch,
				      const struct resolved_sample *sample,
				      const struct machine_sink *sink)
{
	const struct event_switch_options *options = &event_switch->options;
	bool passes = !event_switch->is_off;

	if (event_is_called(sample->event, event_switch->is_off ? options->on : options->off)) {
		TRY(flip(event_switch, sample->record->sample.time));
		passes = options->passes_own;
	} else if (sample->event->is_wait && event_switch->keeps_times &&
		   event_switch_is_set(event_switch)) {
		return wait_split(sample, &event_switch->when_on, 0, sink);
	}
	return passes ? sink->sample(sink->context, sample) : NULL;
}

void event_switch_release(struct event_switch *event_switch)
{
	time_ranges_release(&event_switch->when_on);
}
