#include "machine/deltas.h"

/* With no ids in the reading, the members follow their leader in the recording's list. */
static const struct recorded_event *member_at(const struct recording *recording,
					      const struct record *record, size_t position)
{
	const struct reading *reading = &record->sample.reading;

	if (reading->format & PERF_FORMAT_ID)
		return recording_event_of_id(recording, reading_value(reading, position).id);
	if (!(reading->format & PERF_FORMAT_GROUP))
		return record->event;
	position += record->event->leader;
	return position < recording->events.count ? recording->events.items[position] : NULL;
}

static uint64_t counter_key(const struct sample *sample, const struct recorded_event *member,
			    uint64_t id)
{
	if (sample->reading.format & PERF_FORMAT_ID)
		return id;
	return hash_mix(hash_mix(hash_mix(0, member->index), sample->id), (uint32_t)sample->cpu);
}

struct perch_error *deltas_take(struct deltas *deltas, const struct recording *recording,
				const struct record *record, struct thread *thread)
{
	const struct sample *sample = &record->sample;
	const struct attr *attr = &record->event->attr;
	bool is_per_thread = deltas_are_per_thread(attr);
	struct map *totals = is_per_thread ? &thread->totals : &deltas->totals;

	/* An exec can be sampled under its new tid before its COMM record is written. */
	if (is_per_thread && !thread->is_live)
		threads_revive(thread);
	thread->last_reading_time = sample->time;
	deltas->latest.count = 0;
	for (size_t i = 0; i < sample->reading.count; i++) {
		const struct recorded_event *member = member_at(recording, record, i);
		struct reading_value read = reading_value(&sample->reading, i);

		if (!member) {
			deltas->unusable++;
			continue;
		}
		struct map_entry *total =
			NEED(map_entry(totals, counter_key(sample, member, read.id)));

		if (read.value < total->number) {
			deltas->unusable++;
			if (!is_per_thread)
				continue;
			total->number = 0; /* a new thread with an old tid, whose FORK was lost */
		}
		if (read.value > total->number)
			TRY(vec_push(&deltas->latest,
				     (struct delta){ member, read.value - total->number }));
		total->number = read.value;
	}
	return NULL;
}

void deltas_release(struct deltas *deltas)
{
	vec_release(&deltas->latest);
	map_release(&deltas->totals);
}
