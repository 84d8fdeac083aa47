/* stream/live/sink.h: where the records of a live session go, and how to walk them there. */
#pragma once

#include "data/locator.h"

/* What a sink would like to happen next. */
enum sink_wish {
	SINK_GO_ON,
	SINK_NEW_PART,
	SINK_STOP
};

/*
 * A recording has one part or, with --switch-output, several that each stand alone. A part is
 * begin(), any number of add() and pause(), then finish(). A sink may pass these on to another.
 */
struct sink {
	/* @recording lasts until finish(), and the sink may add features to it. */
	struct perch_error *(*begin)(void *context, struct recording *recording);
	/* Whole records, which last until it returns. Each ring's come in their own order. */
	struct perch_error *(*add)(void *context, struct span records);
	/* The rings are empty for now; several times a second. @ends_round is FINISHED_ROUND. */
	struct perch_error *(*pause)(void *context, bool ends_round, enum sink_wish *wish);
	struct perch_error *(*finish)(void *context);
	void *context;
};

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

static inline bool record_maps_code(uint32_t type, uint16_t misc)
{
	return (type == PERF_RECORD_MMAP2 || type == PERF_RECORD_MMAP) &&
	       !(misc & PERF_RECORD_MISC_MMAP_DATA);
}
