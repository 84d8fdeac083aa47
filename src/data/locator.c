/* data/locator.c: where each event's records have their id and time. */
#include "data/locator.h"

static struct field_offsets offsets_of(const struct attr *attr, uint64_t field)
{
	return (struct field_offsets){ .in_sample = sample_field_offset(attr, field),
				       .in_trailer = sample_id_field_offset(attr, field) };
}

static struct field_offsets offsets_of_id(const struct attr *attr)
{
	return offsets_of(attr, attr->sample_type & PERF_SAMPLE_IDENTIFIER ?: PERF_SAMPLE_ID);
}

static struct index_layout layout_of(const struct attr *attr)
{
	return (struct index_layout){ .tid = sample_field_offset(attr, PERF_SAMPLE_TID),
				      .time = sample_field_offset(attr, PERF_SAMPLE_TIME) };
}

struct perch_error *locator_update(struct locator *locator, const struct recording *recording)
{
	const struct attr *first = &recording->events.items[0]->attr;

	locator->recording = recording;
	locator->swap = recording->is_foreign;
	locator->id = offsets_of_id(first);
	locator->time = offsets_of(first, PERF_SAMPLE_TIME);
	if (!locator->times.count)
		locator->layout = layout_of(first);
	for (size_t i = locator->times.count; i < recording->events.count; i++) {
		const struct attr *attr = &recording->events.items[i]->attr;
		struct field_offsets time = offsets_of(attr, PERF_SAMPLE_TIME);

		TRY(vec_push(&locator->times, time));
		locator->times_differ |= time.in_sample != locator->time.in_sample ||
					 time.in_trailer != locator->time.in_trailer;
		locator->is_ambiguous |=
			i && (!locator->id.in_sample ||
			      offsets_of_id(attr).in_sample != locator->id.in_sample);
		if (layout_of(attr).tid != locator->layout.tid ||
		    layout_of(attr).time != locator->layout.time || locator->is_ambiguous ||
		    locator->swap || !locator->layout.tid)
			locator->layout = (struct index_layout){ .swap = locator->swap };
	}
	return NULL;
}
