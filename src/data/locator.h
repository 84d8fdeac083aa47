/* data/locator.h: finds a kernel record's event and time without parsing it, for sorting. */
#pragma once

#include "data/feed.h"
#include "data/recording.h"

/* A field's byte offset in a sample and in a trailer: see sample_field_offset(). */
struct field_offsets {
	int in_sample, in_trailer;
};

struct locator {
	const struct recording *recording;
	bool swap;
	struct field_offsets id;	 /* the first event's */
	struct field_offsets time;	 /* the first event's */
	VEC(struct field_offsets) times; /* each event's */
	bool times_differ;
	struct index_layout layout;
	/* The events' samples lack an id at a common offset, so they cannot be told apart. */
	bool is_ambiguous;
};

/* Call it after events were added. There must be at least one. */
MUST_USE struct perch_error *locator_update(struct locator *locator,
					    const struct recording *recording);

/* The 64-bit field at @offsets; 0 if the record does not have it. */
static inline uint64_t locator_field(const struct locator *locator, struct field_offsets offsets,
				     uint32_t type, struct span record)
{
	size_t at = type == PERF_RECORD_SAMPLE ? (size_t)offsets.in_sample
					       : record.size + offsets.in_trailer;
	struct cursor c;

	if (at < RECORD_HEADER_SIZE || at > record.size)
		return 0;
	c = (struct cursor){ .pos = record.data + at,
			     .end = record.data + record.size,
			     .swap = locator->swap };
	return cursor_u64(&c);
}

/* NULL for a sample whose id no event has. Synthesized records, with id 0, get the first event. */
static inline const struct recorded_event *locator_event(const struct locator *locator,
							 uint32_t type, struct span record)
{
	const struct recording *recording = locator->recording;
	const struct map_entry *entry;
	uint64_t id;

	if (recording->events.count == 1)
		return recording->events.items[0];
	id = locator_field(locator, locator->id, type, record);
	entry = id ? map_find(&recording->event_of_id, id) : NULL;
	if (entry)
		return entry->pointer;
	return id && type == PERF_RECORD_SAMPLE ? NULL : recording->events.items[0];
}

/* 0 if the record has no time, and so needs no sorting. */
static inline uint64_t locator_time(const struct locator *locator, uint32_t type,
				    struct span record)
{
	struct field_offsets offsets = locator->time;
	uint64_t time;

	if (type != PERF_RECORD_SAMPLE && !record_type_has_trailer(type))
		return 0;
	if (locator->times_differ) {
		const struct recorded_event *event = locator_event(locator, type, record);

		if (event)
			offsets = locator->times.items[event->index];
	}
	time = locator_field(locator, offsets, type, record);
	return time == UINT64_MAX ? 0 : time;
}
