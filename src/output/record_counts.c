#include "output/record_counts.h"

#include <inttypes.h>

static void print_count(struct output *out, const char *name, uint64_t count)
{
	output_printf(out, "%20s events: %10" PRIu64, name, count);
}

static void print_event(struct output *out, const char *name, const struct event_counts *counts)
{
	if (!counts->samples && !counts->lost_samples)
		return;
	output_name(out, name, 0);
	output_text(out, " stats:\n");
	if (counts->samples) {
		print_count(out, "SAMPLE", counts->samples);
		output_char(out, '\n');
	}
	if (counts->lost_samples) {
		print_count(out, "LOST_SAMPLES", counts->lost_samples);
		output_char(out, '\n');
	}
}

void record_counts_print(struct output *out, const struct record_counts *counts,
			 const struct recording *recording)
{
	output_text(out, "\nAggregated stats:\n");
	print_count(out, "TOTAL", counts->total);
	output_char(out, '\n');
	for (uint32_t type = 0; type <= UNKNOWN_RECORD_TYPE; type++) {
		if (!counts->of_type[type])
			continue;
		print_count(out, record_type_name(type) ?: "UNKNOWN", counts->of_type[type]);
		output_printf(out, "  (%4.1f%%)\n",
			      100.0 * (double)counts->of_type[type] / (double)counts->total);
	}
	for (size_t i = 0; i < counts->of_event.count; i++)
		print_event(out, recording->events.items[i]->name, &counts->of_event.items[i]);
}
