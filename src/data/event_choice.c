#include "data/event_choice.h"

#include "abi/attr_name.h"
#include "base/text.h"

enum {
	ENOUGH_SAMPLES = 100,
	MINOR_RATIO = 10
};

bool event_is_called(const struct recorded_event *event, const char *name)
{
	if (!name || !*name)
		return false;
	const char *rest = text_after(event->name, name)
				   ?: text_after(event->name + core_pmu_length(event->name), name);

	if (!rest || !*rest)
		return rest;
	if (event->attr.type == PERF_TYPE_TRACEPOINT && !strchr(name, ':'))
		return false;
	return strchr(":/,", *rest) || text_ends_with(name, "/");
}

static bool is_minor(uint64_t samples, uint64_t most)
{
	return !samples || (samples < ENOUGH_SAMPLES && samples * MINOR_RATIO < most);
}

size_t event_choose_main(const void *list, size_t count,
			 struct event_candidate (*candidate)(const void *list, size_t position))
{
	size_t chosen = 0, earliest = SIZE_MAX;
	uint64_t most = 0;

	for (size_t i = 0; i < count; i++)
		most = MAX(most, candidate(list, i).samples);
	for (size_t i = 0; i < count; i++) {
		struct event_candidate event = candidate(list, i);

		if (!is_minor(event.samples, most) && event.index < earliest) {
			earliest = event.index;
			chosen = i;
		}
	}
	return chosen;
}
