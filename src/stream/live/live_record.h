/* stream/live/live_record.h: walking the records of a ring without parsing them all. */
#pragma once

#include "data/locator.h"

/* A record that has not been parsed. */
struct live_record {
	struct perf_event_header header;
	struct span bytes;
};

/* Cuts the first record off @records; false at their end. */
static inline bool live_record_next(struct span *records, struct live_record *record)
{
	if (records->size < sizeof(record->header))
		return false;
	record->header = record_header_at(records->data, false);
	record->bytes = (struct span){ records->data, record->header.size };
	*records = (struct span){ records->data + record->bytes.size,
				  records->size - record->bytes.size };
	return true;
}

/* Gives the record's event, or NULL if it cannot be parsed. */
static inline const struct recorded_event *live_record_parse(const struct locator *locator,
							     const struct live_record *live,
							     struct record *record)
{
	const struct recorded_event *event = locator_event(locator, live->header.type, live->bytes);

	return event && record_parse(live->bytes, false, &event->attr, record) ? event : NULL;
}
