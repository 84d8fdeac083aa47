#include "analysis/record_counts.h"

static struct perch_error *add_to_event(struct record_counts *counts, size_t index,
					struct event_counts more)
{
	TRY(vec_cover(&counts->of_event, index));
	counts->of_event.items[index].samples += more.samples;
	counts->of_event.items[index].lost_samples += more.lost_samples;
	return NULL;
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	const struct record *record = batch->record;
	struct record_counts *counts = state;

	resolved_for_each(sample, batch)
		TRY(add_to_event(counts, sample->event->index,
				 (struct event_counts){ .samples = 1 }));
	if (!record)
		return NULL;
	counts->of_type[record_type_name(record->type) ? record->type : UNKNOWN_RECORD_TYPE]++;
	if (record->type != PERF_RECORD_LOST_SAMPLES)
		return NULL;
	return add_to_event(counts, record->event->index,
			    (struct event_counts){ .lost_samples = record->lost.count });
}

static struct perch_error *finish(void *state)
{
	struct record_counts *counts = state;

	/* One record that reads counters gives a sample for each that has moved, or none. */
	counts->of_type[PERF_RECORD_SAMPLE] = machine_sample_count(counts->machine);
	for (size_t type = 0; type < COUNT_OF(counts->of_type); type++)
		counts->total += counts->of_type[type];
	return NULL;
}

struct analysis record_counts_analysis(struct record_counts *counts)
{
	static const struct analysis_type type = { .add = add, .finish = finish };

	return (struct analysis){ .type = &type, .state = counts, .wants_records = true };
}

void record_counts_release(struct record_counts *counts)
{
	vec_release(&counts->of_event);
}
