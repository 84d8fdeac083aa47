/* Says why a count is missing. */
#include "stat/gaps.h"

#include <inttypes.h>

#include "base/output.h"
#include "base/text.h"
#include "capture/proc.h"

struct perch_error *gaps_explain_opening(const struct readings *readings, struct counters *counters,
					 const struct notes *notes)
{
	struct opened_event *worst = NULL;
	bool any_counts = false;

	vec_for_each(opened, &counters->events) {
		any_counts |= !opened->open_error;
		if (opened->open_error &&
		    (!worst || (worst->is_unsupported && !opened->is_unsupported)))
			worst = opened;
	}
	if (worst && !any_counts)
		return TAKE(worst->open_error);
	vec_for_each(event, &readings->list->events)
		if (event->retire_latency)
			note(notes, NOTE_WARNING,
			     "%s has no value, as a retire latency (:R) comes only from samples; "
			     "use 'perch record', then 'perch report -s local_retire_lat'",
			     event->name);
	for (size_t i = 0; i < counters->events.count; i++) {
		size_t first = readings->list->events.items[i].first_match;
		const struct perch_error *own = counters->events.items[i].open_error;
		const struct perch_error *said =
			first < i ? counters->events.items[first].open_error : NULL;

		if (own && !(said && text_equals(said->message, own->message)))
			note(notes,
			     readings->states.items[i] == EVENT_REFUSED ? NOTE_WARNING
									: NOTE_DETAIL,
			     "%s", own->message);
	}
	return NULL;
}

/* What an event's meters have in common. */
struct outcome {
	bool has_count, is_unreadable, was_dropped, has_waited, has_run;
};

static struct outcome outcome_of(const struct meter **next, const struct readings *readings,
				 size_t event)
{
	const struct meter *end = readings->meters.items + readings->meters.count;
	struct outcome outcome = {};

	for (; *next < end && (*next)->event == event; ++*next) {
		outcome.has_count |= (*next)->total.value > 0;
		outcome.is_unreadable |= (*next)->is_unknown;
		outcome.was_dropped |= (*next)->is_dropped;
		outcome.has_waited |= (*next)->total.enabled_ns > 0;
		outcome.has_run |= (*next)->total.running_ns > 0;
	}
	return outcome;
}

static void explain_event(const struct event_list *list, size_t i, struct outcome outcome,
			  const struct notes *notes)
{
	const struct event *event = &list->events.items[i];
	bool never_ran = outcome.has_waited && !outcome.has_run && !event->cpus.count;

	if (outcome.was_dropped)
		note(notes, NOTE_WARNING,
		     "%s has no total: when a CPU goes offline, the kernel drops what the members "
		     "of a group counted there; leave it out of the group",
		     event->name);
	if (event->leader != i && !event->tool)
		return;
	if (outcome.is_unreadable && event->tool)
		note(notes, NOTE_WARNING,
		     "%s is unknown: the kernel forgets it when a task ends or a CPU goes offline",
		     event->name);
	else if (event->attr.pinned && outcome.is_unreadable)
		note(notes, NOTE_WARNING,
		     "%s is pinned and no counter was free for it, for some or all of the time; "
		     "leave out :D",
		     event->name);
	else if (outcome.is_unreadable)
		note(notes, NOTE_WARNING,
		     "the group of %s cannot be read: a child started while it was being opened",
		     event->name);
	else if (never_ran && event_list_has_members(list, i))
		note(notes, NOTE_WARNING,
		     "the group of %s was never scheduled: its events did not all get counters at "
		     "once; split it or free a counter with 'sysctl kernel.nmi_watchdog=0'",
		     event->name);
	else if (never_ran)
		note(notes, NOTE_WARNING,
		     "%s never got a counter; count fewer events or for a longer time",
		     event->name);
}

void gaps_explain_run(const struct readings *readings, const struct notes *notes)
{
	AUTO(output_release) struct output blind = output_to(OUTPUT_TO_MEMORY);
	const struct meter *next = readings->meters.items;

	for (size_t i = 0; next && i < readings->list->events.count; i++) {
		struct outcome outcome = outcome_of(&next, readings, i);

		explain_event(readings->list, i, outcome, notes);
		if (readings->states.items[i] == EVENT_BLIND && !outcome.has_count)
			output_printf(&blind, " %s", readings->list->events.items[i].text);
	}
	vec_for_each(meter, &readings->meters)
		note(notes, NOTE_DETAIL,
		     "%s on CPU %d, thread %d: %" PRIu64 ", enabled %" PRIu64
		     " ns, running %" PRIu64 " ns",
		     readings->list->events.items[meter->event].name, meter->cpu,
		     meter->thread < 0 ? -1 : readings->threads.items[meter->thread].tid,
		     meter->total.value, meter->total.enabled_ns, meter->total.running_ns);
	if (blind.size)
		note(notes, NOTE_WARNING,
		     "cannot count what happens in the kernel while kernel.perf_event_paranoid is "
		     "%d:%.*s; run as root or 'sysctl kernel.perf_event_paranoid=1'",
		     (int)proc_kernel_setting("perf_event_paranoid", 2), (int)blind.size,
		     blind.data);
}

void gaps_explain_means(const struct sums *sums, const struct notes *notes)
{
	for (size_t i = 0; i < sums->series.count; i++) {
		size_t lost = 0;

		vec_for_each(bucket, &sums->buckets)
			if ((*bucket)->of_series[i].runs.value.count)
				lost = MAX(lost, (*bucket)->of_series[i].runs.lost);
		if (lost)
			note(notes, NOTE_WARNING,
			     "the mean of %s leaves out %zu of the runs, in which it was not "
			     "counted",
			     sums->series.items[i].name, lost);
	}
}
