/* capture/target.c: what to measure: threads, or whole CPUs. */
#include "capture/target.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"
#include "capture/clone_wait.h"
#include "capture/privilege.h"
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
		TRY(id_list_add(&target->named, thread.pid));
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
	added.was_asleep = thread.is_asleep;
	added.switches = thread.switches;
	memcpy(added.name, thread.name, sizeof(added.name));
	return vec_push(&target->threads, added);
}

/* One that cannot be looked up just now is not taken to have ended. */
static bool may_be_alive(pid_t tid, bool with_siblings)
{
	struct proc_thread thread;
	AUTO(error_release) struct perch_error *doubt = proc_read_thread(tid, &thread);

	return doubt ||
	       (thread.pid && (!thread.is_zombie || (with_siblings && thread.has_siblings)));
}

/* The living descendants that are not listed, and whose nearest listed ancestor is in @pids. */
static struct perch_error *find_unlisted(struct target *target, const id_list *pids,
					 descendant_list *unlisted)
{
	AUTO(vec_release) descendant_list all = {};

	TRY(lineage_find(&target->parent_of_pid, &target->pids, &all));
	vec_for_each(found, &all)
		if (id_list_find(pids, found->ancestor) >= 0 && found->pid != getpid() &&
		    found->pid != target->timer && may_be_alive(found->pid, true))
			TRY(vec_push(unlisted, *found));
	return NULL;
}

bool target_thread_may_have_run(const struct target_thread *thread)
{
	struct proc_thread now;

	if (!thread->was_asleep)
		return true;
	AUTO(error_release) struct perch_error *doubt = proc_read_thread(thread->tid, &now);

	return doubt || !now.is_asleep || now.switches != thread->switches;
}

/* Those that are listed, and the one that is to be left out. */
static struct perch_error *known_tids(const struct target *target, id_list *tids)
{
	vec_for_each(thread, &target->threads)
		TRY(id_list_add(tids, thread->tid));
	return id_list_add(tids, target->spared_tid);
}

static struct perch_error *add_threads(struct target *target, const id_list *pids,
				       const id_list *lone_tids)
{
	AUTO(vec_release) descendant_list descendants = {};
	AUTO(vec_release) id_list known = {};
	AUTO(vec_release) id_list tids = {};

	TRY(known_tids(target, &known));
	if (pids->count && target->descendants == DESCENDANTS_MEASURED)
		TRY(find_unlisted(target, pids, &descendants));
	vec_for_each(tid, lone_tids)
		TRY(id_list_add(&tids, *tid));
	vec_for_each(pid, pids)
		TRY(proc_list_threads(*pid, &tids));
	vec_for_each(descendant, &descendants) {
		TRY(id_list_add(&target->pids, descendant->pid));
		TRY(proc_list_threads(descendant->pid, &tids));
	}
	vec_for_each(tid, &tids)
		if (id_list_find(&known, *tid) < 0)
			TRY(add_thread(target, *tid));
	return NULL;
}

struct perch_error *target_list_threads(struct target *target, const id_list *pids)
{
	return add_threads(target, pids, &(id_list){});
}

static struct perch_error *has_new_thread(pid_t pid, const id_list *known, bool *has_new)
{
	AUTO(vec_release) id_list present = {};

	TRY(proc_list_threads(pid, &present));
	*has_new = false;
	vec_for_each(tid, &present)
		*has_new |= id_list_find(known, *tid) < 0;
	return NULL;
}

static bool outlives(pid_t pid, uint64_t deadline_ns)
{
	while (clock_ns(CLOCK_MONOTONIC) + NS_PER_MS < deadline_ns) {
		loop_sleep(1);
		if (!may_be_alive(pid, true))
			return false;
	}
	return may_be_alive(pid, true);
}

struct perch_error *target_find_restless(struct target *target, size_t first, uint64_t grace_ns,
					 id_list *restless)
{
	AUTO(vec_release) descendant_list newborn = {};
	AUTO(vec_release) id_list pids = {};
	AUTO(vec_release) id_list tids = {};
	uint64_t clone_deadline_ns = clock_ns(CLOCK_MONOTONIC) + 100 * NS_PER_MS;
	bool has_new;

	TRY(known_tids(target, &tids));
	for (size_t i = first; i < target->threads.count; i++) {
		const struct target_thread *thread = &target->threads.items[i];

		if (id_list_find(&target->pids, thread->pid) >= 0 &&
		    id_list_find(&target->denied, thread->pid) < 0) {
			clone_wait(thread->tid, clone_deadline_ns);
			TRY(id_list_add(&pids, thread->pid));
		}
	}
	vec_for_each(pid, &pids) {
		TRY(has_new_thread(*pid, &tids, &has_new));
		if (has_new)
			TRY(id_list_add(restless, *pid));
	}
	if (pids.count && target->descendants == DESCENDANTS_MEASURED)
		TRY(find_unlisted(target, &pids, &newborn));
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + grace_ns;

	vec_for_each(child, &newborn)
		if (id_list_find(restless, child->ancestor) < 0 &&
		    outlives(child->pid, deadline_ns))
			TRY(id_list_add(restless, child->ancestor));
	return NULL;
}

bool target_is_descendant(const struct target *target, const struct target_thread *thread)
{
	return target->named.count && id_list_find(&target->named, thread->pid) < 0 &&
	       id_list_find(&target->tids, thread->tid) < 0;
}

struct perch_error *target_note_descendants(struct target *target, const struct notes *notes)
{
	AUTO(vec_release) descendant_list left_out = {};
	AUTO(vec_release) id_list measured = {};
	size_t denied = target->denied.count;

	if (notes && target->named.count && target->descendants == DESCENDANTS_MENTIONED)
		TRY(find_unlisted(target, &target->pids, &left_out));
	vec_for_each(thread, &target->threads)
		if (target_is_descendant(target, thread))
			TRY(id_list_add(&measured, thread->pid));
	if (left_out.count)
		note(notes, NOTE_INFO,
		     "leaving out %zu descendant%s that had started already; --descendants takes "
		     "%s in",
		     left_out.count, left_out.count == 1 ? "" : "s",
		     left_out.count == 1 ? "it" : "them");
	if (measured.count)
		note(notes, NOTE_INFO,
		     "also attached to %zu descendant%s; --no-descendants leaves %s out",
		     measured.count, measured.count == 1 ? "" : "s",
		     measured.count == 1 ? "it" : "them");
	if (denied)
		note(notes, NOTE_WARNING,
		     "%zu descendant%s not measured, as %s not ours to trace (process %d%s); %s",
		     denied, denied == 1 ? " is" : "s are", denied == 1 ? "it is" : "they are",
		     target->denied.items[0], denied == 1 ? "" : ", for one",
		     PRIVILEGE_REMEDY("PERFMON"));
	return NULL;
}

struct perch_error *target_resolve(const struct target_options *options, pid_t workload,
				   struct target *target)
{
	*target = (struct target){ .spared_tid = options->spared_tid,
				   .descendants = options->descendants };
	TRY(resolve_cpus(options->cpus, target));
	if (options->pids)
		TRY(resolve_pids(options->pids, target));
	if (options->tids)
		TRY(resolve_tids(options->tids, target));
	if (options->pids || options->tids) {
		target->timer = workload;
		return add_threads(target, &target->named, &target->tids);
	}
	target->is_cpu_wide = options->all_cpus || options->cpus || !workload;
	if (target->is_cpu_wide)
		return NULL;
	target->workload = workload;
	return vec_push(&target->threads,
			(struct target_thread){ .pid = workload, .tid = workload });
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
	vec_release(&target->named);
	vec_release(&target->denied);
	map_release(&target->parent_of_pid);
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
