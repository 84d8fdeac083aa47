/* capture/target.h: what to measure: threads, or whole CPUs. */
#pragma once

#include <sys/types.h>

#include "base/notes.h"
#include "capture/lineage.h"
#include "event/event.h"

/* What to do about descendants that the processes of -p had started before we attached. */
enum descendants {
	DESCENDANTS_IGNORED,
	DESCENDANTS_MENTIONED, /* left out, with a note that there are some */
	DESCENDANTS_MEASURED
};

struct target_options {
	const char *pids, *tids, *cpus; /* as for -p, -t and -C; or NULL */
	bool all_cpus;
	pid_t spared_tid; /* a thread of those processes that is left out; or 0 */
	enum descendants descendants;
};

struct target_thread {
	pid_t pid, tid;
	char name[16];
	bool was_asleep;   /* when it was listed */
	uint64_t switches; /* its context switches at that time */
};

struct target {
	bool is_cpu_wide; /* everything on the CPUs, and no threads are listed */
	bool cpus_given;
	id_list cpus; /* those asked for, or all that are online */
	VEC(struct target_thread) threads;
	id_list tids;	/* from -t */
	id_list pids;	/* from -p, and their descendants if those are measured */
	id_list named;	/* from -p alone */
	id_list denied; /* descendants that we may not trace */
	pid_t workload; /* the command's pid, if it is the target; otherwise 0 */
	pid_t timer;	/* the command's pid, if it only times -p or -t; otherwise 0 */
	pid_t spared_tid;
	enum descendants descendants;
	struct map parent_of_pid; /* for lineage_find() */
};

/* @workload is the command's pid, or 0. With neither it nor options, the target is every CPU. */
MUST_USE struct perch_error *target_resolve(const struct target_options *options, pid_t workload,
					    struct target *target);
/* Adds to target->threads those that it lacks of @pids, and of their measured descendants. */
MUST_USE struct perch_error *target_list_threads(struct target *target, const id_list *pids);
/*
 * Finds races with attaching. Of the processes of target->threads from position @first on, adds to
 * @restless each that has started a thread or a child process since it was listed. A child that
 * ends within @grace_ns does not count.
 */
MUST_USE struct perch_error *target_find_restless(struct target *target, size_t first,
						  uint64_t grace_ns, id_list *restless);
/* False only if it has slept ever since it was listed, and so has started no task. */
bool target_thread_may_have_run(const struct target_thread *thread);
/* Whether it is measured only because an ancestor of its process was named. */
bool target_is_descendant(const struct target *target, const struct target_thread *thread);
/* Once the counters are open: says how many descendants are measured, and how many are not. */
MUST_USE struct perch_error *target_note_descendants(struct target *target,
						     const struct notes *notes);
/* Whether any of its threads or processes still runs. Always true of a CPU-wide target. */
bool target_is_alive(const struct target *target);
void target_release(struct target *target);

/* -G: a single name applies to every event so far, and a list gives one to each in turn. */
MUST_USE struct perch_error *target_assign_cgroups(struct event_list *list, const char *names);
/* Where the cgroup hierarchy that perf_event uses is mounted: free() it. */
MUST_USE struct perch_error *target_cgroup_root(char **path);
