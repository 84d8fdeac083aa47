#include "data/batch.h"

/* Whether the fields that samples of @attr lack are already as they should be in @record. */
static bool is_cleared_for(const struct record *record, const struct attr *attr)
{
	return record->type == PERF_RECORD_SAMPLE &&
	       record->event->attr.sample_type == attr->sample_type &&
	       (attr->sample_type & PERF_SAMPLE_PERIOD ||
		record->sample.period == attr->sample_period);
}

bool batch_parse_body(struct batch_buffer *buffer, struct record *record,
		      const struct recorded_event *event, struct cursor body)
{
	uint64_t type = event->attr.sample_type;

	if (!is_cleared_for(record, &event->attr)) {
		record->type = PERF_RECORD_SAMPLE;
		record->rest = record->payload = (struct span){};
		record->is_still_foreign = false;
		sample_clear(&event->attr, &record->sample);
	}
	record->event = event;
	if (type != buffer->type) {
		buffer->type = type;
		buffer->numbers = plain_sample_numbers(type);
	}
	if (buffer->numbers)
		return plain_sample_parse(body, type, buffer->numbers, &record->sample);
	sample_parse_again(&body, &event->attr, &record->sample);
	return !body.overrun && !record->sample.rest.size && !(type & PERF_SAMPLE_AUX);
}
