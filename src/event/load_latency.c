#include "event/load_latency.h"

#include "event/pmu.h"

/* The kernel knows the two by event code and umask, whatever they were called. */
enum {
	CODE_AND_UMASK = 0xffff,
	MEM_LOADS = 0x01cd,
	MEM_LOADS_AUX = 0x8203,
};

static struct perch_error *lacks_companion(struct event_list *list, size_t index, bool *lacks)
{
	const struct event *events = list->events.items, *event = &events[index];
	struct pmu *pmu;

	*lacks = false;
	if ((event->attr.config & CODE_AND_UMASK) != MEM_LOADS || !event->pmu)
		return NULL;
	for (size_t i = event->leader; i < index; i++)
		if (events[i].attr.type == event->attr.type &&
		    (events[i].attr.config & CODE_AND_UMASK) == MEM_LOADS_AUX)
			return NULL;
	TRY(pmu_find(list->pmus, event->pmu, &pmu));
	*lacks = pmu && pmu_has_file(pmu, "events/", "mem-loads-aux", "");
	return NULL;
}

/* The companion takes the event's place, as leader too, and counts wherever the event does. */
static struct perch_error *add_companion(struct event_list *list, size_t index)
{
	const char *name = NEED(
		arena_printf(&list->arena, "%s/mem-loads-aux/", list->events.items[index].pmu));

	TRY(vec_reserve(&list->events, list->events.count + 1));
	vec_for_each(each, &list->events) {
		each->leader += each->leader > index;
		each->first_match += each->first_match >= index;
	}
	struct event *companion = &list->events.items[index], *event = companion + 1;

	memmove(event, companion, (list->events.count++ - index) * sizeof(*event));
	event->attr.pinned = event->attr.exclusive = 0;
	event->group_name = NULL;
	companion->text = companion->name = companion->name_on_pmu = name;
	companion->attr.config = MEM_LOADS_AUX;
	companion->attr.config1 = 0;
	companion->first_match = index;
	companion->only_counts = true;
	companion->retire_latency = false;
	companion->cpus = (id_list){};
	vec_for_each(cpu, &event->cpus)
		TRY(id_list_add(&companion->cpus, *cpu));
	return NULL;
}

struct perch_error *load_latency_add_companions(struct event_list *list)
{
	for (size_t i = 0; i < list->events.count; i++) {
		bool lacks;

		TRY(lacks_companion(list, i, &lacks));
		if (lacks)
			TRY(add_companion(list, i));
	}
	return NULL;
}
