/* capture/target.c: whom to measure: threads, or whole CPUs. */
#include "capture/target.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/proc.h"

static struct perch_error *parse_ids(id_list *ids, const char *text, const char *what)
{
	TRY(id_list_parse(ids, text));
	return ids->count ? NULL : error_new(NULL, "the list of %s is empty", what);
}

static struct perch_error *resolve_cpus(const char *text, struct target *target)
{
	AUTO(vec_release) id_list online = {};

	if (!text)
		return id_list_add_cpus(&target->cpus, "online");
	target->cpus_given = true;
	TRY(parse_ids(&target->cpus, text, "CPUs"));
	TRY(id_list_add_cpus(&online, "online"));
	vec_for_each(cpu, &target->cpus)
		if (id_list_find(&online, *cpu) < 0)
			return error_new("lscpu lists those that are", "CPU %d is not online",
					 *cpu);
	return NULL;
}

/* A thread's id stands for its process, as it does for kill(2). */
static struct perch_error *resolve_pids(const char *text, struct target *target)
{
	AUTO(vec_release) id_list given = {};
	struct proc_thread thread;

	TRY(parse_ids(&given, text, "processes"));
	vec_for_each(pid, &given) {
		TRY(proc_read_thread(*pid, &thread));
		if (!thread.pid)
			return error_os(ESRCH, NULL, "cannot attach to process %d", *pid);
		TRY(id_list_add(&target->pids, thread.pid));
	}
	return NULL;
}

static struct perch_error *resolve_tids(const char *text, struct target *target)
{
	struct proc_thread thread;

	TRY(parse_ids(&target->tids, text, "threads"));
	vec_for_each(tid, &target->tids) {
		TRY(proc_read_thread(*tid, &thread));
		if (!thread.pid)
			return error_os(ESRCH, NULL, "cannot attach to thread %d", *tid);
	}
	return NULL;
}

static struct perch_error *add_thread(struct target *target, pid_t tid)
{
	struct target_thread added = { .tid = tid };
	struct proc_thread thread;

	TRY(proc_read_thread(tid, &thread));
	if (!thread.pid)
		return NULL;
	added.pid = thread.pid;
	memcpy(added.name, thread.name, sizeof(added.name));
	return vec_push(&target->threads, added);
}

static int compare_tids(const void *a, const void *b)
{
	return COMPARE(((const struct target_thread *)a)->tid,
		       ((const struct target_thread *)b)->tid);
}

struct perch_error *target_rescan(struct target *target, bool *has_new)
{
	AUTO(vec_release) id_list known = {};
	AUTO(vec_release) id_list present = {};

	vec_for_each(tid, &target->tids)
		TRY(id_list_add(&present, *tid));
	vec_for_each(pid, &target->pids)
		TRY(proc_list_threads(*pid, &present));
	vec_for_each(thread, &target->threads)
		TRY(id_list_add(&known, thread->tid));
	*has_new = false;
	vec_for_each(tid, &present) {
		if (id_list_find(&known, *tid) >= 0 || *tid == target->spared_tid)
			continue;
		/* Even one that has ended by now counts: it may have started others. */
		*has_new |= id_list_find(&target->tids, *tid) < 0;
		TRY(add_thread(target, *tid));
	}
	return NULL;
}

struct perch_error *target_resolve(const struct target_options *options, pid_t workload,
				   struct target *target)
{
	bool has_new;

	*target = (struct target){ .spared_tid = options->spared_tid };
	TRY(resolve_cpus(options->cpus, target));
	if (options->pids)
		TRY(resolve_pids(options->pids, target));
	if (options->tids)
		TRY(resolve_tids(options->tids, target));
	if (options->pids || options->tids) {
		TRY(target_rescan(target, &has_new));
		vec_sort(&target->threads, compare_tids);
		return NULL;
	}
	target->is_cpu_wide = options->all_cpus || options->cpus || !workload;
	if (target->is_cpu_wide)
		return NULL;
	target->workload = workload;
	return vec_push(&target->threads, (struct target_thread){ workload, workload });
}

/* One that cannot be looked up just now is not taken to have ended. */
static bool may_be_alive(pid_t tid, bool with_siblings)
{
	struct proc_thread thread;
	AUTO(error_release) struct perch_error *doubt = proc_read_thread(tid, &thread);

	return doubt ||
	       (thread.pid && (!thread.is_zombie || (with_siblings && thread.has_siblings)));
}

bool target_is_alive(const struct target *target)
{
	vec_for_each(pid, &target->pids)
		if (may_be_alive(*pid, true))
			return true;
	vec_for_each(tid, &target->tids)
		if (may_be_alive(*tid, false))
			return true;
	if (target->workload)
		return may_be_alive(target->workload, true);
	return target->is_cpu_wide;
}

void target_release(struct target *target)
{
	vec_release(&target->cpus);
	vec_release(&target->threads);
	vec_release(&target->tids);
	vec_release(&target->pids);
}

struct perch_error *target_assign_cgroups(struct event_list *list, const char *names)
{
	char *rest = NEED(arena_strdup(&list->arena, names));
	bool is_lone = !strchr(names, ','), was_used = false;

	if (!list->events.count)
		return error_new("put -e before it", "-G applies to the events named so far");
	vec_for_each(event, &list->events) {
		if (event->cgroup || !rest)
			continue;
		const char *name = is_lone ? rest : strsep(&rest, ",");

		event->cgroup = *name ? name : NULL;
		was_used = true;
	}
	if (is_lone ? !was_used : rest != NULL)
		return error_new("name an event for each", "-G %s has more cgroups than events",
				 names);
	return NULL;
}

struct perch_error *target_cgroup_root(char **path)
{
	AUTO(mounts_release) FILE *mounts = setmntent("/proc/self/mounts", "re");
	AUTO(memory_release) char *found = NULL;
	struct mntent mount;
	char line[4096];

	if (!mounts)
		return error_os(errno, NULL, "cannot open '/proc/self/mounts'");
	while (getmntent_r(mounts, &mount, line, sizeof(line))) {
		/* A version 1 hierarchy takes the controller away from version 2. */
		if (text_equals(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event")) {
			*path = NEED(strdup(mount.mnt_dir));
			return NULL;
		}
		if (!found && text_equals(mount.mnt_type, "cgroup2"))
			found = NEED(strdup(mount.mnt_dir));
	}
	if (!found)
		return error_new("run 'mount -t cgroup2 none /sys/fs/cgroup'",
				 "no cgroup file system is mounted");
	*path = TAKE(found);
	return NULL;
}
