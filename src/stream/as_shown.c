#include "stream/as_shown.h"

#include "data/core_kinds.h"

static struct perch_error *take_wait(struct as_shown *shown, const struct resolved_sample *wait)
{
	if (shown->times && wait_is_undated(&wait->record->sample) && !shown->has_met_undated) {
		shown->has_met_undated = true;
		wait_warn_of_undated(shown->notes);
	}
	return wait_split(wait, shown->times, shown->quantum, &shown->next);
}

static struct perch_error *take_sample(void *context, const struct resolved_sample *sample)
{
	struct as_shown *shown = context;
	struct resolved_sample joined = *sample;

	if (sample->event->is_wait && (shown->times || shown->quantum))
		return take_wait(shown, sample);
	joined.event = event_as_shown(sample->event);
	return shown->next.sample(shown->next.context, &joined);
}

static struct perch_error *take_record(void *context, const struct record *record,
				       const struct task *task)
{
	const struct as_shown *shown = context;

	return shown->next.record(shown->next.context, record, task);
}

struct machine_sink as_shown_sink(struct as_shown *shown, const struct recording *recording,
				  const struct machine_sink *next)
{
	shown->next = *next;
	if (shown->times && !shown->times->ranges.count)
		shown->times = NULL;
	bool is_needed = (shown->times || shown->quantum) && recording_has_waits(recording);

	vec_for_each(event, &recording->events)
		is_needed |= event_is_later_kind(*event);
	if (!is_needed || !next->sample)
		return *next;
	return (struct machine_sink){ .sample = take_sample,
				      .record = next->record ? take_record : NULL,
				      .context = shown };
}
