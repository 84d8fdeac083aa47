/* data/batch.h: parsed records, as they travel from a source through the stages. */
#pragma once

#include "data/locator.h"

enum {
	BATCH_LIMIT = 64
};

/*
 * Up to BATCH_LIMIT samples, or else one record of another type. No map or name therefore changes
 * within a batch. The records are in the host's byte order, and last for the call that gets them.
 */
struct batch {
	const struct record *records;
	size_t count;
};

#define batch_for_each(record, batch) \
	for (const struct record *record = (batch).records; \
	     record < (batch).records + (batch).count; record++)

static inline struct batch batch_of(const struct record *record)
{
	return (struct batch){ record, 1 };
}

static inline bool batch_has_samples(struct batch batch)
{
	return batch.count && batch.records->type == PERF_RECORD_SAMPLE;
}

/* A record of a file, as it was stored. */
struct stored_record {
	const uint8_t *start;
	uint64_t offset;
	struct block *block; /* that holds it */
	int32_t pid, tid;
	uint16_t size;
	uint8_t cpumode;
	bool is_sample; /* one in the host's byte order; otherwise pid, tid and cpumode are unset */
};

/* Samples that are left for workers to parse. Their blocks last while someone is a user. */
struct stored_batch {
	const struct stored_record *samples;
	size_t count;
};

/* Where a source parses its batches. Zero it once, and set the count to 0 for each batch. */
struct batch_buffer {
	struct record records[BATCH_LIMIT];
	size_t count;
};

/*
 * Parses @bytes, a record in the host's byte order, onto the end of @buffer. Returns false if that
 * is full, or for anything but an intact sample with no AUX data: use record_parse() then.
 */
static inline bool batch_add_sample(struct batch_buffer *buffer, const struct locator *locator,
				    struct span bytes, uint64_t offset)
{
	struct perf_event_header header = record_header_at(bytes.data, false);

	if (header.type != PERF_RECORD_SAMPLE || buffer->count == BATCH_LIMIT)
		return false;

	const struct recorded_event *event = locator_event(locator, PERF_RECORD_SAMPLE, bytes);
	struct cursor c = { .pos = bytes.data + RECORD_HEADER_SIZE,
			    .end = bytes.data + bytes.size };
	struct record *record = &buffer->records[buffer->count];

	if (!event)
		return false;
	/* After a sample of the same event, the fields that it lacks are zero already. */
	if (unlikely(record->type != PERF_RECORD_SAMPLE || record->event != event)) {
		record->type = PERF_RECORD_SAMPLE;
		record->event = event;
		record->rest = record->payload = (struct span){};
		record->is_still_foreign = false;
		sample_parse(&c, &event->attr, &record->sample);
	} else {
		sample_parse_again(&c, &event->attr, &record->sample);
	}
	record->misc = header.misc;
	record->bytes = bytes;
	record->rest.data = c.end;
	record->offset = offset;
	if (c.overrun || record->sample.rest.size || event->attr.sample_type & PERF_SAMPLE_AUX)
		return false;
	buffer->count++;
	return true;
}
