#include "machine/waits.h"

struct perch_error *wait_split(const struct resolved_sample *wait, const struct time_ranges *times,
			       uint64_t quantum, const struct machine_sink *sink)
{
	struct record record = *wait->record;
	struct sample *fields = &record.sample;
	struct resolved_sample part = *wait;
	struct time_parts parts = { .times = times,
				    .quantum = quantum,
				    .start = wait_start(fields->time, wait->period),
				    .end = fields->time };

	if (wait_is_undated(fields))
		return times ? NULL : sink->sample(sink->context, wait);
	TRY(time_parts_check(&parts));
	part.record = &record;
	while (time_parts_next(&parts, &fields->time, &fields->period)) {
		part.period = fields->period;
		TRY(sink->sample(sink->context, &part));
	}
	return NULL;
}

void wait_warn_of_undated(const struct notes *notes)
{
	note(notes, NOTE_WARNING,
	     "--time leaves out the waits that perf summed, which have no time; those of "
	     "'perch record --off-cpu' all have one");
}
