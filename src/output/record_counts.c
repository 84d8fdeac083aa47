#include "output/record_counts.h"
#include "base/percent.h"

#include <inttypes.h>

#define COUNT_FORMAT "%20s events: %10" PRIu64

static void print_event(struct output *out, const char *name, const struct event_counts *counts)
{
	if (counts->samples || counts->lost_samples)
		output_line(out, "%s stats:", name);
	if (counts->samples)
		output_line(out, COUNT_FORMAT, "SAMPLE", counts->samples);
	if (counts->lost_samples)
		output_line(out, COUNT_FORMAT, "LOST_SAMPLES", counts->lost_samples);
}

void record_counts_print(struct output *out, const struct record_counts *counts,
			 const struct recording *recording)
{
	output_text(out, "\nAggregated stats:\n");
	output_line(out, COUNT_FORMAT, "TOTAL", counts->total);
	for (uint32_t type = 0; type <= UNKNOWN_RECORD_TYPE; type++)
		if (counts->of_type[type])
			output_line(out, COUNT_FORMAT "  (%4.1f%%)",
				    record_type_name(type) ?: "UNKNOWN", counts->of_type[type],
				    percent_of(counts->of_type[type], counts->total));
	for (size_t i = 0; i < counts->of_event.count; i++)
		print_event(out, recording->events.items[i]->name, &counts->of_event.items[i]);
}
