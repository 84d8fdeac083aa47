/* The text of one -e argument, through to attrs. It opens no counter. */
#include "event/event.h"

#include <assert.h>

#include "fuzz.h"
#include "mock_machine.h"

/* What the rest of perch takes for granted. */
static void check_event(const struct event *events, size_t i)
{
	const struct event *event = &events[i];

	assert(*event->text && *event->name && *event->pmu && event->unit && event->scale);
	assert(event->leader == i || (i && event->leader == events[i - 1].leader));
	assert(event->first_match <= i);
	assert(events[event->first_match].first_match == event->first_match);
	assert(!event->is_cpu_wide || event->cpus.count);
	for (size_t k = 1; k < event->cpus.count; k++)
		assert(event->cpus.items[k - 1] < event->cpus.items[k]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(event_list_release) struct event_list list = {};
	AUTO(memory_release) char *text = strndup((const char *)data, size);

	mock_machine_use();
	AUTO(error_release) struct perch_error *error = event_list_parse(&list, text);

	assert(!error == (list.events.count > 0));
	for (size_t i = 0; i < list.events.count; i++)
		check_event(list.events.items, i);
	return 0;
}
