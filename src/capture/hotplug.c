/* capture/hotplug.c: tells from sysfs which CPUs have come, and which have been away. */
#include "capture/hotplug.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/event_site.h"

static const uint64_t check_interval_ns = 200 * NS_PER_MS;

/* The inode of a folder that the kernel makes anew whenever @cpu comes online; 0 while offline. */
static uint64_t generation_of(int cpu)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/devices/system/cpu/cpu%d/topology", sysfs_root(), cpu);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

static int try_cycles(int cpu)
{
	return event_site_try_cycles(&(struct event_site){ .tid = 0, .cpu = cpu, .cgroup = -1 });
}

/* The kernel accepts a thread's counter on an offline CPU, if it knows that CPU's PMU. */
struct perch_error *hotplug_add_spare_cpus(struct target *target, const struct event_list *list)
{
	AUTO(vec_release) id_list present = {};
	AUTO(memory_release) char *smt = NULL;

	if (target->is_cpu_wide || target->cpus_given || !target->cpus.count)
		return NULL;
	vec_for_each(event, &list->events)
		if (event->cpus.count)
			return NULL;
	TRY(error_pass_over(id_list_add_cpus(&present, "present")));
	if (present.count <= target->cpus.count)
		return NULL;
	/* With SMT off, half of the CPUs stay offline, and their rings would halve the others'. */
	TRY(error_pass_over(
		file_read_text(&smt, "%s/devices/system/cpu/smt/control", sysfs_root())));
	if (smt && strstr(smt, "off"))
		return NULL;
	int as_online = try_cycles(target->cpus.items[0]);

	vec_for_each(cpu, &present)
		if (id_list_find(&target->cpus, *cpu) < 0 &&
		    !event_site_try_harmless(
			    &(struct event_site){ .tid = 0, .cpu = *cpu, .cgroup = -1 }) &&
		    try_cycles(*cpu) == as_online)
			TRY(id_list_add(&target->cpus, *cpu));
	return NULL;
}

struct perch_error *hotplug_start(struct hotplug *hotplug, const struct target *target,
				  bool per_cpu)
{
	vec_for_each(cpu, &target->cpus) {
		/* A thread's events survive a CPU's going offline; CPU-wide ones end. */
		if (target->is_cpu_wide)
			NEED(map_entry(&hotplug->generation_of_cpu, *cpu))->number =
				generation_of(*cpu);
		if ((per_cpu || target->is_cpu_wide) && !target->cpus_given)
			TRY(id_list_add(&hotplug->known, *cpu));
	}
	return NULL;
}

/* Resumes or warns for a CPU that has no events. @happened is the reason, for the warning. */
static struct perch_error *resume(struct hotplug *hotplug, int cpu, const char *happened,
				  const struct notes *notes)
{
	uint64_t generation = generation_of(cpu);
	AUTO(error_release)
	struct perch_error *failure =
		hotplug->resume ? hotplug->resume(hotplug->context, cpu) : NULL;

	if (failure && failure->os_code == ENOMEM)
		return TAKE(failure);
	if (failure || !hotplug->resume) {
		note(notes, NOTE_WARNING,
		     "CPU %d %s, and is not measured from then on%s%s; start again to include it",
		     cpu, happened, failure ? ": " : "", failure ? failure->message : "");
		return NULL;
	}
	note(notes, NOTE_WARNING,
	     "CPU %d %s; it is sampled from now on, but its first moments were not", cpu, happened);
	NEED(map_entry(&hotplug->generation_of_cpu, cpu))->number = generation;
	return NULL;
}

struct perch_error *hotplug_check(struct hotplug *hotplug, bool is_last, const struct notes *notes)
{
	AUTO(vec_release) id_list online = {};
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now < hotplug->next_check_ns && !is_last)
		return NULL;
	hotplug->next_check_ns = now + check_interval_ns;
	vec_for_each(cpu, &hotplug->generation_of_cpu.entries) {
		uint64_t generation = cpu->number ? generation_of((int)cpu->key) : 0;

		if (generation == cpu->number || (!generation && hotplug->resume))
			continue;
		cpu->number = 0;
		TRY(resume(hotplug, (int)cpu->key,
			   generation ? "went offline and came back" : "went offline", notes));
	}
	if (hotplug->known.count)
		TRY(error_pass_over(id_list_add_cpus(&online, "online")));
	vec_for_each(cpu, &online) {
		if (id_list_find(&hotplug->known, *cpu) >= 0)
			continue;
		TRY(id_list_add(&hotplug->known, *cpu));
		TRY(resume(hotplug, *cpu, "came online", notes));
	}
	return NULL;
}

void hotplug_release(struct hotplug *hotplug)
{
	map_release(&hotplug->generation_of_cpu);
	vec_release(&hotplug->known);
}
