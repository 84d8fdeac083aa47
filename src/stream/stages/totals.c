#include "stream/stages/totals.h"

struct perch_error *totals_follow(struct totals *totals, const struct recording *recording,
				  const struct record *record, struct thread **thread)
{
	switch (record->type) {
	case PERF_RECORD_COMM:
		return threads_rename(&totals->threads, record);
	case PERF_RECORD_FORK:
		return threads_fork(&totals->threads, record);
	case PERF_RECORD_EXIT:
		return threads_exit(&totals->threads, record);
	case PERF_RECORD_SAMPLE:
		TRY(threads_get(&totals->threads, record->sample.pid, record->sample.tid, thread));
		if (record->event && totals_apply_to(&record->event->attr))
			return deltas_take(&totals->deltas, recording, record, *thread);
		return NULL;
	default:
		return NULL;
	}
}

struct perch_error *totals_restate(struct totals *totals, const struct recording *recording,
				   struct record *sample, struct thread *thread)
{
	struct reading *reading = &sample->sample.reading;
	/* Beside the thread's old totals, so that both end and move together. */
	struct map *sums = thread ? &thread->totals : &totals->shared;
	size_t next_delta = 0;

	if (!(reading->format & PERF_FORMAT_ID))
		return error_new(NULL,
				 "cannot restate the counter values of '%s': they carry no ids",
				 sample->event->name);
	TRY(vec_resize(&totals->values, reading->values.count));
	for (size_t i = 0; i < reading->values.count; i++)
		totals->values.items[i] = reading->values.items[i];
	for (size_t i = 0; i < reading->count; i++) {
		uint64_t id = reading_value(reading, i).id;
		struct map_entry *sum = NEED(map_entry(sums, ~id));

		if (next_delta < totals->deltas.latest.count &&
		    totals->deltas.latest.items[next_delta].event ==
			    recording_event_of_id(recording, id))
			sum->number += totals->deltas.latest.items[next_delta++].period;
		totals->values.items[i * (reading->values.count / reading->count)] = sum->number;
	}
	reading->values.items = totals->values.items;
	return NULL;
}

void totals_release(struct totals *totals)
{
	threads_release(&totals->threads);
	deltas_release(&totals->deltas);
	map_release(&totals->shared);
	vec_release(&totals->values);
}
