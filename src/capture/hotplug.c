/* capture/hotplug.c: tells from sysfs which CPUs have come, and which have been away. */
#include "capture/hotplug.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

static const uint64_t check_interval_ns = 200 * NS_PER_MS;

/* The kernel makes this folder anew each time that the CPU comes online. 0 while it is not. */
static uint64_t life_of(int cpu)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/devices/system/cpu/cpu%d/topology", sysfs_root(), cpu);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

struct perch_error *hotplug_start(struct hotplug *hotplug, const struct target *target,
				  bool per_cpu)
{
	vec_for_each(cpu, &target->cpus) {
		/* A thread's events outlast a CPU's absence; the CPU's own end with it for good. */
		if (target->is_cpu_wide)
			NEED(map_entry(&hotplug->life_of_cpu, *cpu))->number = life_of(*cpu);
		if ((per_cpu || target->is_cpu_wide) && !target->cpus_given)
			TRY(id_list_add(&hotplug->known, *cpu));
	}
	return NULL;
}

struct perch_error *hotplug_check(struct hotplug *hotplug, bool is_last, const struct notes *notes)
{
	AUTO(vec_release) id_list online = {};
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now < hotplug->next_check_ns && !is_last)
		return NULL;
	hotplug->next_check_ns = now + check_interval_ns;
	vec_for_each(cpu, &hotplug->life_of_cpu.entries) {
		if (!cpu->number || cpu->number == life_of((int)cpu->key))
			continue;
		cpu->number = 0;
		note(notes, NOTE_WARNING,
		     "CPU %d went offline, and is not measured from then on, even if it comes "
		     "back; "
		     "start again to include it",
		     (int)cpu->key);
	}
	if (hotplug->known.count)
		TRY(error_pass_over(id_list_add_cpus(&online, "online")));
	vec_for_each(cpu, &online) {
		if (id_list_find(&hotplug->known, *cpu) >= 0)
			continue;
		TRY(id_list_add(&hotplug->known, *cpu));
		note(notes, NOTE_WARNING,
		     "CPU %d came online, and what runs there is not measured; start again to "
		     "include it",
		     *cpu);
	}
	return NULL;
}

void hotplug_release(struct hotplug *hotplug)
{
	map_release(&hotplug->life_of_cpu);
	vec_release(&hotplug->known);
}
