/* capture/cpu_set.c: on which CPUs a group of events has to be opened. */
#include "capture/cpu_set.h"

static bool all_count_on(const struct event *first, const struct event *end, int cpu)
{
	for (const struct event *event = first; event < end; event++)
		if (event->cpus.count && id_list_find(&event->cpus, cpu) < 0)
			return false;
	return true;
}

static struct perch_error *follow_anywhere(const struct event *first, const struct event *end,
					   struct cpu_set *set)
{
	for (const struct event *event = first; event < end; event++)
		if (event->cpus_given)
			return error_new("add -a or -C, or leave out cpu=",
					 "%s cannot both follow a task and keep to some CPUs",
					 event->name);
	return id_list_add(&set->cpus, -1);
}

struct perch_error *cpu_set_of_group(const struct event_list *list, size_t leader,
				     const struct target *target,
				     const struct counters_options *options, struct cpu_set *set)
{
	const struct event *first = &list->events.items[leader];
	const struct event *end = list->events.items + event_list_group_end(list, leader);

	set->is_cpu_wide = target->is_cpu_wide || event_list_group_is_cpu_wide(list, leader);
	if (!options->per_cpu && !target->cpus_given && !set->is_cpu_wide)
		return follow_anywhere(first, end, set);
	if (options->last_tracks_tasks && leader + 1 == list->events.count)
		TRY(id_list_add_cpus(&set->cpus, "online"));
	vec_for_each(cpu, &target->cpus)
		if (all_count_on(first, end, *cpu))
			TRY(id_list_add(&set->cpus, *cpu));
	return NULL;
}
