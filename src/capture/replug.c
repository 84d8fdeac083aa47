/* capture/replug.c: opens a whole-CPU session's events on a CPU that has come online. */
#include "capture/replug.h"

/* On copies of the events, since a fallback would change them for every CPU. */
static struct perch_error *open_alike(struct counters *fresh, const struct event_list *list,
				      int cpu, const struct sample_hook *hook)
{
	AUTO(target_release) struct target target = { .is_cpu_wide = true, .cpus_given = true };
	AUTO(event_list_release) struct event_list copy = {};
	size_t opened = 0;

	TRY(id_list_add(&target.cpus, cpu));
	vec_for_each(event, &list->events) {
		struct event same = *event;

		if (event->attr.sample_type & PERF_SAMPLE_READ)
			return error_new(NULL, "the counter values of :S cannot go on");
		same.most_precise = false;
		same.cpus = (id_list){};
		TRY(vec_push(&copy.events, same));
		vec_for_each(each, &event->cpus)
			TRY(id_list_add(&copy.events.items[copy.events.count - 1].cpus, *each));
	}
	TRY(counters_open(fresh, &copy, &target,
			  &(struct counters_options){ .keeps_file_limit = true, .hook = hook }));
	for (size_t i = 0; i < list->events.count; i++) {
		struct opened_event *event = &fresh->events.items[i];

		if (event->open_error && !event->is_elsewhere)
			return TAKE(event->open_error);
		if (memcmp(&copy.events.items[i].attr, &list->events.items[i].attr,
			   sizeof(struct attr)) != 0)
			return error_new(NULL, "it refuses %s", list->events.items[i].name);
		opened += event->counters.count;
	}
	return opened > 1 ? NULL : error_new(NULL, "no event is of its kind of core");
}

struct perch_error *replug_cpu(struct counters *counters, struct rings *rings,
			       const struct event_list *list, int cpu, bool is_on)
{
	AUTO(counters_release) struct counters fresh = {};

	TRY(open_alike(&fresh, list, cpu, counters->hook));
	for (size_t i = 0; i < fresh.events.count; i++) {
		struct opened_event *old = &counters->events.items[i],
				    *new = &fresh.events.items[i];

		if (!new->counters.count)
			continue;
		struct counter counter = new->counters.items[0];

		counter.listed_id = old->counters.items[0].id;
		NEED(map_entry(&counters->listed_of_id, counter.id))->number = counter.listed_id;
		TRY(vec_push(&old->counters, counter));
		new->counters.count = 0;
		TRY(rings_add(rings, counters, list, i, &counter));
	}
	TRY(opened_event_enable(&counters->events.items[list->events.count - 1], true));
	return is_on ? counters_enable(counters, true) : NULL;
}
