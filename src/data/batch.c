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
		      const struct recorded_event *event, struct span body)
{
	const struct attr *attr = &event->attr;
	struct cursor c = cursor_over(body.data, body.size, false);

	if (!is_cleared_for(record, attr)) {
		record->type = PERF_RECORD_SAMPLE;
		record->payload = (struct span){};
		record->is_still_foreign = false;
		sample_clear(attr, &record->sample);
	}
	if (!buffer->event || buffer->event->attr.sample_type != attr->sample_type)
		buffer->plain_size = sample_plain_size(attr);
	buffer->event = record->event = event;
	if (buffer->plain_size)
		return sample_parse_plain(body, attr->sample_type, buffer->plain_size,
					  &record->sample);
	sample_parse_again(&c, attr, &record->sample);
	return !c.overrun && !record->sample.rest.size && !(attr->sample_type & PERF_SAMPLE_AUX);
}
