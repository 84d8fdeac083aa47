/* record/sink.c: finds the event of a live record. */
#include "record/sink.h"

const struct recorded_event *live_record_parse(const struct recording *recording,
					       const struct live_record *live,
					       struct record *record)
{
	const struct recorded_event *event = recording->events.items[0];
	uint64_t field = event->attr.sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID), id;

	if (recording->events.count > 1) {
		size_t at =
			live->header.type == PERF_RECORD_SAMPLE
				? (size_t)sample_field_offset(&event->attr, field)
				: live->bytes.size + sample_id_field_offset(&event->attr, field);

		if (at > live->bytes.size - sizeof(id))
			return NULL;
		memcpy(&id, live->bytes.data + at, sizeof(id));
		event = recording_event_of_id(recording, id) ?: event;
	}
	return record_parse(live->bytes, false, &event->attr, record) ? event : NULL;
}
