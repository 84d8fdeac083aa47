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
	struct record_outline outline;
	struct block *block; /* that holds it */
	uint64_t offset;
};

static inline struct span stored_bytes(const struct stored_record *record)
{
	return (struct span){ (const uint8_t *)record->block + record->outline.at,
			      record->outline.size };
}

/* Samples that are left for workers to parse. Their blocks last while someone is a user. */
struct stored_batch {
	const struct stored_record *samples;
	size_t count;
};

/* Where a source parses its batches. Zero it once, and set the count to 0 for each batch. */
struct batch_buffer {
	struct record records[BATCH_LIMIT];
	size_t count;
	const struct recorded_event *event; /* of the last sample */
	size_t plain_size;		    /* sample_plain_size() for that */
};

/* Parses the body of @record, a sample of @event, whatever was in it before. */
bool batch_parse_body(struct batch_buffer *buffer, struct record *record,
		      const struct recorded_event *event, struct span body);

/*
 * Parses @bytes, a record in the host's byte order, onto the end of @buffer. Returns false if that
 * is full, or for anything but an intact sample with no AUX data: use record_parse() then.
 */
static ALWAYS_INLINE bool batch_add_sample(struct batch_buffer *buffer,
					   const struct locator *locator, struct span bytes,
					   uint64_t offset)
{
	if (unlikely(record_header_at(bytes.data, false).type != PERF_RECORD_SAMPLE ||
		     buffer->count == BATCH_LIMIT))
		return false;

	const struct recorded_event *event = locator_event(locator, PERF_RECORD_SAMPLE, bytes);
	struct span body = { bytes.data + RECORD_HEADER_SIZE, bytes.size - RECORD_HEADER_SIZE };
	struct record *record = &buffer->records[buffer->count];

	if (unlikely(!event))
		return false;
	record->misc = record_header_at(bytes.data, false).misc;
	record->bytes = bytes;
	record->rest = (struct span){ .data = bytes.data + bytes.size };
	record->offset = offset;
	bool is_usual = record->type == PERF_RECORD_SAMPLE && record->event == event &&
			buffer->event == event && buffer->plain_size;
	bool is_added = likely(is_usual) ? sample_parse_plain(body, event->attr.sample_type,
							      buffer->plain_size, &record->sample)
					 : batch_parse_body(buffer, record, event, body);

	buffer->count += is_added;
	return is_added;
}
