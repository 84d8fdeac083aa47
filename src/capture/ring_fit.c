/* capture/ring_fit.c: suits events that copy stacks to rings which are smaller than they want. */
#include "capture/ring_fit.h"

#include <inttypes.h>

enum {
	FILLS_A_SECOND = 50, /* so the reader may be 20 ms late, as on a busy machine */
	SAMPLE_OVERHEAD = 512,
	SMALLEST_COPY = 8192,
	WAKEUPS_IN_A_RING = 8,
};

/* The events that one name gave for each kind of core share no ring. */
static uint64_t room_for_each(const struct event_list *list, const struct rings *rings)
{
	uint64_t sharers = 0;

	for (size_t i = 0; i < list->events.count; i++) {
		const struct event *event = &list->events.items[i];

		sharers += event->attr.sample_stack_user && event->attr.freq &&
			   event->first_match == i;
	}
	return rings->size / MAX(sharers, 1);
}

static uint64_t copies_in(uint64_t room, const struct attr *attr)
{
	return room / (attr->sample_stack_user + SAMPLE_OVERHEAD);
}

/* A lower rate comes first: it makes a profile coarser, where a smaller copy cuts stacks. */
static void fit_event(struct event *event, uint64_t room, const struct sampling_options *options)
{
	struct attr *attr = &event->attr;
	bool may_shrink = !options->call_graph.stack_size && !event->overrides.stack_size &&
			  !event->overrides.call_graph;

	if (attr->freq && !options->frequency && !event->overrides.frequency)
		attr->sample_period =
			MIN(attr->sample_period, MAX(copies_in(room, attr), 1) * FILLS_A_SECOND);
	while (attr->freq && may_shrink && attr->sample_stack_user > SMALLEST_COPY &&
	       copies_in(room, attr) * FILLS_A_SECOND < attr->sample_period)
		attr->sample_stack_user /= 2;
	if (attr->wakeup_events > copies_in(room, attr) / 3)
		attr->wakeup_events = MAX(copies_in(room, attr) / WAKEUPS_IN_A_RING, 1);
}

bool ring_fit_events(struct event_list *list, const struct rings *rings,
		     const struct sampling_options *options, const struct notes *notes)
{
	uint64_t room = room_for_each(list, rings);
	bool has_changed = false, has_told = false;

	vec_for_each(event, &list->events) {
		const struct attr *attr = &event->attr, before = *attr;

		if (!attr->sample_stack_user || attr->write_backward)
			continue;
		fit_event(event, room, options);
		bool shows = attr->sample_period != before.sample_period ||
			     attr->sample_stack_user != before.sample_stack_user;

		has_changed |= shows || attr->wakeup_events != before.wakeup_events;
		if (shows && !has_told)
			note(notes, NOTE_INFO,
			     "sampling at %" PRIu64 " Hz with stack copies of %u bytes, as each "
			     "buffer can have only %zu KiB; for more, %s",
			     attr->sample_period, attr->sample_stack_user, rings->size >> 10,
			     rings->remedy.text);
		has_told |= shows;
	}
	return has_changed;
}
